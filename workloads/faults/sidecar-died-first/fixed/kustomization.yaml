resources:
  - ../broken
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/initContainers
        value: []
      - op: move
        from: /spec/template/spec/containers/1
        path: /spec/template/spec/initContainers/0
      - op: add
        path: /spec/template/spec/initContainers/0/restartPolicy
        value: Always

resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FLUSH_MEBIBYTES, value: "128"}
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {limits: {memory: 64Mi}}

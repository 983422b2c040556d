resources:
  - ../broken
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/lifecycle/preStop
        value: {sleep: {seconds: 5}}

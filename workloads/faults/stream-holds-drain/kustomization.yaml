resources:
  - ../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FAULT, value: "stream-holds-drain"}
          - {name: DRAIN_SECONDS, value: "5"}

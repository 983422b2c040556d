resources:
  - ../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FAULT, value: "rejects-while-draining"}
          - {name: FLUSH_SECONDS, value: "1"}

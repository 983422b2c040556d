resources:
  - ../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FAULT, value: "false-marker"}
          - {name: FLUSH_SECONDS, value: "0.5"}

resources:
  - ../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FAULT, value: "keep-alive-cut"}
          - {name: FLUSH_SECONDS, value: "1"}

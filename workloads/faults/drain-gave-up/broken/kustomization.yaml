resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: DRAIN_SECONDS, value: "3"}

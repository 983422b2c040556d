resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: STARTUP_SECONDS, value: "10"}
      - op: replace
        path: /spec/replicas
        value: 1

resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: ACCEPT_SECONDS, value: "0"}
      - op: remove
        path: /spec/template/spec/containers/0/lifecycle

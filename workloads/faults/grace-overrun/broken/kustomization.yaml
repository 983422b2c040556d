resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: FLUSH_SECONDS, value: "5"}
      - op: replace
        path: /spec/template/spec/terminationGracePeriodSeconds
        value: 6

resources:
  - ../broken
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/env/0/value
        value: "true"

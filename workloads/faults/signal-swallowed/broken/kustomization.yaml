resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command
        value: [sh, -c, "python3 /app/main.py; true"]
      - op: replace
        path: /spec/template/spec/terminationGracePeriodSeconds
        value: 8

resources:
  - ../broken
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/command/2
        value: exec python3 /app/main.py

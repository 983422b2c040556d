resources:
  - quotes.yaml

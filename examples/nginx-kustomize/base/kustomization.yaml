resources:
  - site.yaml

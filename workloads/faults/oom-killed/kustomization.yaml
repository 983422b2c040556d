resources:
  - broken

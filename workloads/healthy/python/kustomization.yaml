# The base of every other service in healthy/ and faults/.
resources:
  - service.yaml

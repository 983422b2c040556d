resources:
  - kafka.yaml
  - producer.yaml
  - worker.yaml

resources:
  - redis.yaml
  - producer.yaml
  - worker.yaml

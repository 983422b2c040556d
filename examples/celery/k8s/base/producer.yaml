apiVersion: apps/v1
kind: Deployment
metadata:
  name: producer
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: producer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: producer
    spec:
      containers:
        - name: producer
          image: spot-chaos/celery:dev
          command: [python3, producer.py]
          env:
            - name: BROKER
              value: redis://redis:6379

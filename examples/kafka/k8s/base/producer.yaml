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
          image: spot-chaos/kafka:dev
          command: [java, example.jobs.Producer]
          env:
            - name: BROKER
              value: kafka:9092

apiVersion: apps/v1
kind: Deployment
metadata:
  name: kafka
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kafka
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kafka
    spec:
      containers:
        - name: kafka
          image: spot-chaos/kafka:dev
          command:
            - sh
            - -ec
            - |
              java kafka.tools.StorageTool format --config broker.properties --cluster-id c3BvdC1jaGFvcy1rYWZrYQ
              exec java kafka.Kafka broker.properties \
                --override listeners=PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093 \
                --override advertised.listeners=PLAINTEXT://kafka:9092
          readinessProbe:
            tcpSocket:
              port: 9092
            periodSeconds: 1
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  selector:
    app.kubernetes.io/name: kafka
  ports:
    - name: kafka
      port: 9092

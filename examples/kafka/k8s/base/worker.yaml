apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: worker
    spec:
      containers:
        - name: worker
          image: spot-chaos/kafka:dev
          env:
            - name: BROKER
              value: kafka:9092
            - name: AUTO_COMMIT
              value: "false"
          # Ready once it has had a job, so that the drill starts after the group has formed.
          readinessProbe:
            exec:
              command: [test, -e, /tmp/ready]
            periodSeconds: 2
            timeoutSeconds: 5

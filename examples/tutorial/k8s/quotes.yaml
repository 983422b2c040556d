apiVersion: apps/v1
kind: Deployment
metadata:
  name: quotes
spec:
  replicas: 2
  selector:
    matchLabels: {app: quotes}
  template:
    metadata:
      labels: {app: quotes}
    spec:
      containers:
        - name: quotes
          image: quotes:dev
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata:
  name: quotes
spec:
  selector: {app: quotes}
  ports:
    - {name: http, port: 80, targetPort: 8080}

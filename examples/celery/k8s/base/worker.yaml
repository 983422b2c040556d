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
      # Shorter than a task, as a spot node's notice is for a task of some minutes.
      terminationGracePeriodSeconds: 3
      containers:
        - name: worker
          image: spot-chaos/celery:dev
          env:
            - name: BROKER
              value: redis://redis:6379
            - name: ACKS_LATE
              value: "true"
          # Ready once it has had a task, so that the drill starts with both at work.
          readinessProbe:
            exec:
              command: [test, -e, /tmp/ready]
            periodSeconds: 2
            timeoutSeconds: 5

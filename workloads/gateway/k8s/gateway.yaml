apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 2
  selector:
    matchLabels:
      app: gateway
  template:
    metadata:
      labels:
        app: gateway
    spec:
      # preStop 3 s + the hook's deadline 18 s + 4 s for the JVM to pause and to exit.
      terminationGracePeriodSeconds: 25
      containers:
        - name: gateway
          image: spot-chaos/gateway:dev
          env:
            - name: GATEWAY_SHUTDOWN_HOOK
              value: deadline
            - name: GATEWAY_SHUTDOWN_DEADLINE
              value: 18s
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 1
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep:
                seconds: 3
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector:
    app: gateway
  ports:
    - name: http
      port: 80
      targetPort: http

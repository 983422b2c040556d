apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: site
  template:
    metadata:
      labels:
        app.kubernetes.io/name: site
    spec:
      containers:
        - name: nginx
          image: spot-chaos/nginx:dev
          ports:
            - name: web
              containerPort: 8080
          readinessProbe:
            httpGet:
              port: web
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
  name: site
spec:
  selector:
    app.kubernetes.io/name: site
  ports:
    - name: web
      port: 80
      targetPort: web

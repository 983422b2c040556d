apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-handler
spec:
  selector:
    matchLabels: {app: node-handler}
  template:
    metadata:
      labels: {app: node-handler}
    spec:
      serviceAccountName: node-handler
      terminationGracePeriodSeconds: 1
      tolerations:
        - operator: Exists
      containers:
        - name: handler
          image: spot-chaos/faulty:dev
          command: [python3, -u, /handler/handler.py]
          env:
            - name: USE_TOKEN
              value: "true"
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          volumeMounts:
            - {name: script, mountPath: /handler}
      volumes:
        - name: script
          configMap: {name: node-handler}

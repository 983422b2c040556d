# `spot-chaos watch` on every node. Build and push the image of deploy/Dockerfile, name it below, and say which cloud:
#   kubectl create configmap spot-watch --from-literal=cloud=NAME --from-literal=endpoint=URL
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: spot-watch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: spot-watch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: spot-watch
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9759"
    spec:
      # By default, an IMDSv2 token does not survive the extra hop to the pod network.
      hostNetwork: true
      automountServiceAccountToken: false
      # It must outlast the taints of a reclaim.
      tolerations:
        - operator: Exists
      containers:
        - name: watch
          image: spot-chaos/watch:dev
          args:
            - --cloud=$(CLOUD)
            - --endpoint=$(ENDPOINT)
            - --node=$(NODE_NAME)
            - --bind=$(POD_IP)
            - --port=9759
          env:
            - name: CLOUD
              valueFrom: {configMapKeyRef: {name: spot-watch, key: cloud}}
            - name: ENDPOINT
              valueFrom: {configMapKeyRef: {name: spot-watch, key: endpoint}}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - name: metrics
              containerPort: 9759
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}

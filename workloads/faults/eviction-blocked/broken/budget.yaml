apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: never-disrupt
spec:
  maxUnavailable: 0
  selector:
    matchLabels:
      app: service

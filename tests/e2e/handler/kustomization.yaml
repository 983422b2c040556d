# A user's own node handler, for drills with `--handler none`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - daemonset.yaml
  - rbac.yaml
configMapGenerator:
  - name: node-handler
    files:
      - handler.py

apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-handler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: node-handler
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: node-handler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-handler}
subjects:
  - {kind: ServiceAccount, name: node-handler, namespace: default}

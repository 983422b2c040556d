"""The labels, taints and gates that we put on Kubernetes objects."""

CAPACITY = "spot-chaos/capacity"  # on a node: spot or on-demand; also the key of the spot nodes' taint
SPOT_TAINT = {"key": CAPACITY, "value": "spot", "effect": "NoSchedule"}
RECLAIMABLE = "spot-chaos/reclaimable"  # a staging node's opt-in
DRILL = "spot-chaos/drill"
WORKLOAD = "spot-chaos/workload"  # on the pods of a workload that is reclaimed
OWNER = "spot-chaos/owner"  # on every pod: which of the manifests' objects it comes from
PLACEMENT_GATE = "spot-chaos/placement"
CORDON = "node.kubernetes.io/unschedulable"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"

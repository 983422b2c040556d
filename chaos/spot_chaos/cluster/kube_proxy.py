"""Installing kube-proxy in kubeadm's place, which takes no patch for it and gives every node the same settings."""

import json
from collections.abc import Sequence

import yaml

from spot_chaos.cluster.few_cores import Saving, go_environment
from spot_chaos.cluster.node import KindNode

_STOCK_MANIFEST = "kubeadm init phase addon kube-proxy --config /kind/kubeadm.conf --print-manifest"
_CREATE = "kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -"
_SHARED_CONFIG = "config.conf"

# With no CPU request, kube-proxy waits for seconds behind a JVM that starts on its node, and routing moves late.
_REQUESTS = {"cpu": "100m"}

# The drill's routing lag must be the same every time. That matters only where the load enters: spot nodes keep
# Kubernetes' own 1 s, and so follow other drills' Services less often.
_ENTRY_SYNC_PERIOD = "1ms"


def install(on_demand: Sequence[KindNode], spot: Sequence[KindNode], savings: frozenset[Saving]) -> None:
    """From inside the control plane, because kind hands out a kubeconfig only after the workers have joined."""
    control_plane = on_demand[0]
    objects = {each["kind"]: each for each in yaml.safe_load_all(control_plane.run(_STOCK_MANIFEST))}
    configs = objects["ConfigMap"]["data"]
    stock = configs[_SHARED_CONFIG]
    prompt = yaml.safe_load(stock)
    prompt["iptables"]["minSyncPeriod"] = _ENTRY_SYNC_PERIOD
    configs |= {node.name: json.dumps(prompt) for node in on_demand} | {node.name: stock for node in spot}
    [container] = objects["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    container["resources"] = {"requests": _REQUESTS}
    container["env"] += go_environment(savings)
    container["command"] = [word.replace(_SHARED_CONFIG, "$(NODE_NAME)") for word in container["command"]]
    control_plane.run(_CREATE, stdin="".join(map(json.dumps, objects.values())).encode())

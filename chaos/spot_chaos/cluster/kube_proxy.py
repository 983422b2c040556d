"""Installing kube-proxy in kubeadm's place, which takes no patch for it and gives every node the same settings."""

import json
from collections.abc import Sequence

import yaml

from spot_chaos.cluster.kind_config import THRIFTY_GO
from spot_chaos.cluster.node import KindNode
from spot_chaos.kube.api import Api

_STOCK_MANIFEST = "kubeadm init phase addon kube-proxy --config /kind/kubeadm.conf --print-manifest"
_CREATE = "kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -"
_SHARED_CONFIG = "config.conf"
_BALLAST = "spot-chaos-ballast"
_DOCUMENTATION_RANGE = "198.51.100"

# With no CPU request, kube-proxy waits for seconds behind a JVM that starts on its node, and routing moves late.
_REQUESTS = {"cpu": "100m"}

# The drill's routing lag must be the same every time. That matters only where the load enters: spot nodes keep
# Kubernetes' own 1 s, and so follow other drills' Services less often.
_ENTRY_SYNC_PERIOD = "1ms"


def install(on_demand: Sequence[KindNode], spot: Sequence[KindNode]) -> None:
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
    container["env"] += THRIFTY_GO
    container["command"] = [word.replace(_SHARED_CONFIG, "$(NODE_NAME)") for word in container["command"]]
    control_plane.run(_CREATE, stdin="".join(map(json.dumps, objects.values())).encode())


def add_ballast(api: Api) -> None:
    """Past 1,000 endpoints, ready or not, kube-proxy no longer runs iptables-save at each change: half of its work."""
    ports = [{"name": f"port-{port}", "port": port} for port in range(1, 5)]
    unready = {"ready": False, "serving": False}
    endpoints = [{"addresses": [f"{_DOCUMENTATION_RANGE}.{host}"], "conditions": unready} for host in range(1, 255)]
    api.create("/api/v1/namespaces/kube-system/services", {"metadata": {"name": _BALLAST}, "spec": {"ports": ports}})
    api.create(
        "/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices",
        {
            "metadata": {"name": _BALLAST, "labels": {"kubernetes.io/service-name": _BALLAST}},
            "addressType": "IPv4",
            "ports": ports,
            "endpoints": endpoints,
        },
    )

"""Tuning kube-proxy in a new cluster: kubeadm takes no patch for it, and gives every node the same settings."""

import json
from collections.abc import Sequence

import yaml

from spot_chaos.cluster.api import Api, Json
from spot_chaos.cluster.kind_config import THRIFTY_GO
from spot_chaos.cluster.node import KindNode
from spot_chaos.waiting import poll

_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system"
_SHARED_CONFIG = "config.conf"
_BALLAST = "spot-chaos-ballast"
_DOCUMENTATION_RANGE = "198.51.100"

# With no CPU request, kube-proxy waits for seconds behind a JVM that starts on its node, and routing moves late.
_REQUESTS = {"cpu": "100m"}

# The drill's routing lag must be the same every time. That matters only where the load enters: spot nodes keep
# Kubernetes' own 1 s, and so follow other drills' Services less often.
_ENTRY_SYNC_PERIOD = "1ms"


def tune(on_demand: Sequence[KindNode], spot: Sequence[KindNode]) -> None:
    """From inside the control plane, because kind hands out a kubeconfig only after the workers have joined."""
    control_plane = on_demand[0]
    found = json.loads(control_plane.run(f"{_KUBECTL} get configmap/kube-proxy daemonset/kube-proxy -o json"))
    configs, daemons = found["items"]
    stock = configs["data"][_SHARED_CONFIG]
    prompt = yaml.safe_load(stock)
    prompt["iptables"]["minSyncPeriod"] = _ENTRY_SYNC_PERIOD
    configs["data"] |= {node.name: json.dumps(prompt) for node in on_demand} | {node.name: stock for node in spot}
    _tune_pods(daemons)
    control_plane.run(f"{_KUBECTL} replace --validate=false -f -", stdin=json.dumps(found).encode())


def _tune_pods(daemons: Json) -> None:
    del daemons["metadata"]["resourceVersion"]  # its status changes meanwhile
    daemons["spec"]["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": "100%"}}
    [container] = daemons["spec"]["template"]["spec"]["containers"]
    container["resources"] = {"requests": _REQUESTS}
    container["env"] += THRIFTY_GO
    container["command"] = [word.replace(_SHARED_CONFIG, "$(NODE_NAME)") for word in container["command"]]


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


def wait_for_older_pods_to_go(api: Api) -> None:
    def gone() -> bool:
        daemons = api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy")
        if not daemons or daemons["status"].get("observedGeneration") != daemons["metadata"]["generation"]:
            return False
        pods = api.items("/api/v1/namespaces/kube-system/pods", labelSelector="k8s-app=kube-proxy")
        return all(pod["spec"]["containers"][0]["resources"] for pod in pods)

    poll(gone, seconds=120, what="kube-proxy to take its new settings")

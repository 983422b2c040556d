"""Giving kube-proxy the CPU request that it has on managed clusters.

kubeadm gives it none. It then waits for seconds behind a JVM that starts on its node, and routing moves late.
"""

import json

from spot_chaos.cluster.api import Api
from spot_chaos.cluster.node import KindNode
from spot_chaos.waiting import poll

_CONTAINER = {"name": "kube-proxy", "resources": {"requests": {"cpu": "100m"}}}
_PATCH = {
    "spec": {
        "updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}},
        "template": {"spec": {"containers": [_CONTAINER]}},
    }
}


def request_cpu(control_plane: KindNode) -> None:
    """From inside the node, because kind hands out a kubeconfig only after the workers have joined."""
    patch = 'kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system patch daemonset kube-proxy --patch "$1"'
    control_plane.run(patch, json.dumps(_PATCH))


def wait_for_older_pods_to_go(api: Api) -> None:
    def gone() -> bool:
        daemons = api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy")
        if not daemons or daemons["status"].get("observedGeneration") != daemons["metadata"]["generation"]:
            return False
        pods = api.items("/api/v1/namespaces/kube-system/pods", labelSelector="k8s-app=kube-proxy")
        return all(pod["spec"]["containers"][0]["resources"] for pod in pods)

    poll(gone, seconds=120, what="kube-proxy to get its CPU request")

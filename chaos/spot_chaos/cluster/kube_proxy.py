"""Patching kube-proxy in a new cluster, since kubeadm takes no patch for it."""

import json

from spot_chaos.cluster.api import Api
from spot_chaos.cluster.kind_config import KUBE_PROXY_PATCH
from spot_chaos.cluster.node import KindNode
from spot_chaos.waiting import poll


def request_cpu(control_plane: KindNode) -> None:
    """From inside the node, because kind hands out a kubeconfig only after the workers have joined."""
    patch = 'kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system patch daemonset kube-proxy --patch "$1"'
    control_plane.run(patch, json.dumps(KUBE_PROXY_PATCH))


def wait_for_older_pods_to_go(api: Api) -> None:
    def gone() -> bool:
        daemons = api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy")
        if not daemons or daemons["status"].get("observedGeneration") != daemons["metadata"]["generation"]:
            return False
        pods = api.items("/api/v1/namespaces/kube-system/pods", labelSelector="k8s-app=kube-proxy")
        return all(pod["spec"]["containers"][0]["resources"] for pod in pods)

    poll(gone, seconds=120, what="kube-proxy to get its CPU request")

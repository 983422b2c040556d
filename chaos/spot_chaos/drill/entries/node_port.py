"""A port on the surviving node, at which the load enters a kind cluster."""

import secrets
from typing import NamedTuple

from spot_chaos.cluster.lease import KindLease
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.plan import Plan
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import DRILL
from spot_chaos.manifests.objects import dig


class NodePort(NamedTuple):
    """A NodePort Service of the drill's own, and the address at which the host reaches it."""

    service: str
    number: int
    address: tuple[str, int]

    @property
    def url(self) -> str:
        return "http://{}:{}".format(*self.address)


def open_node_port(
    lease: KindLease, deployer: Deployer, plan: Plan, behind: Json | None = None, port: Json | None = None
) -> NodePort:
    """It leads where that `port` of the Service `behind` does. With none, it has no endpoints yet."""
    published, name = lease.link.entrances(lease.survivor), f"{plan.id}-entry-{plan.owner}"
    own: Json = {"port": 80}
    if published:
        taken = {dig(body, "spec", "ports", 0, "nodePort") for _, body in deployer.created}
        own["nodePort"] = secrets.choice(list(published.keys() - taken))
    metadata: Json = {"name": name, "namespace": plan.namespace, "labels": {DRILL: plan.id}}
    spec: Json = {"type": "NodePort", "ports": [own]}
    if behind and port:
        metadata["namespace"], spec["selector"] = behind["metadata"].get("namespace"), behind["spec"]["selector"]
        own["targetPort"] = port.get("targetPort") or port["port"]
    created = deployer.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}) or {}
    number = created["spec"]["ports"][0]["nodePort"]
    return NodePort(name, number, ("127.0.0.1", published[number]) if published else (lease.survivor.address, number))

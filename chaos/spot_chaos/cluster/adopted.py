"""A kind cluster that somebody else made, such as pytest-kind. It is never deleted, and is left as it was found."""

from pathlib import Path
from urllib.parse import urlsplit

from spot_chaos._util.errors import BadInput
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.locks import lock
from spot_chaos._util.threads import for_each
from spot_chaos._util.waiting import poll
from spot_chaos.cluster import metadata_addresses as addresses
from spot_chaos.cluster.engine import Engine, cache_folder
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.kind_config import IMAGES_FOLDER
from spot_chaos.cluster.lease import HEALTHY, KindLease
from spot_chaos.cluster.node import KindNode, inspect_containers
from spot_chaos.cluster.protocols import Needs
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json, can_move
from spot_chaos.kube.labels import CAPACITY, DRILL

_NEEDS_A_WORKER = """\
cluster {name} has no worker that is free of other pods, and a drill needs one to kill. pytest-kind's own fixture \
makes a single node. Override it in conftest.py:

    from pytest_kind import KindCluster

    @pytest.fixture(scope="session")
    def kind_cluster():
        cluster = KindCluster("drills", kind_path=Path(shutil.which("kind")))
        cluster.create(config_file="pytest-kind.yaml")
        yield cluster
        cluster.delete()

with clusters/pytest-kind.yaml of spot-chaos, or at the least:

    kind: Cluster
    apiVersion: kind.x-k8s.io/v1alpha4
    nodes: [{{role: control-plane}}, {{role: worker}}]"""

_HOLD = f'mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1"; systemctl daemon-reload; {addresses.HOLD}'
_LET_GO = (
    f'rm -f "$1"; systemctl daemon-reload\n{addresses.LET_GO}\nshift; ((! $#)) || ctr -n k8s.io images remove "$@"'
)


class AdoptedCluster:
    """A kind cluster that somebody else made, such as pytest-kind's."""

    throwaway = mounts_images = False

    def __init__(self, name: str, kubeconfig: Path) -> None:
        self.name, self.kubeconfig = name, kubeconfig
        self.link = HostLink.on(engine := Engine.find())
        self.most_loads = 1 if self.link.through_loopback else engine.most_loads
        self.api = Api(kubeconfig, f"kind-{name}")
        self._leases: list[KindLease] = []
        containers = inspect_containers(name)
        ports = [found["NetworkSettings"]["Ports"].get("6443/tcp") or [] for found in containers]
        if str(urlsplit(self.api.server).port) not in [bound["HostPort"] for port in ports for bound in port]:
            raise BadInput(f"{kubeconfig} does not lead to the kind cluster {name} on this Docker engine")
        self._nodes = [_node(found) for found in containers]
        self.on_demand = [node for node in self._nodes if node.name == f"{name}-control-plane"]
        self._check_spot()
        self.folder = cache_folder() / "adopted" / self.on_demand[0].id
        (self.folder / IMAGES_FOLDER).mkdir(parents=True, exist_ok=True)
        self._turn = lock(self.folder / "turn.lock", seconds=3600, what=f"another run to finish with cluster {name}")
        for_each(self._nodes, lambda node: node.run(_HOLD, addresses.KUBELET_DROP_IN, addresses.DROP_IN_TEXT))

    def _check_spot(self) -> None:
        """A worker with pods of the user's is never killed, because they would not come back as they were."""
        occupied = {pod["spec"].get("nodeName") for pod in self.api.items("/api/v1/pods") if _is_the_users(pod)}
        on_demand = self.api.items("/api/v1/nodes", labelSelector=f"{CAPACITY}=on-demand")
        spared = occupied | {node["metadata"]["name"] for node in on_demand}
        workers = [
            found
            for found in inspect_containers(self.name)
            if found["Config"]["Labels"]["io.x-k8s.kind.role"] == "worker"
        ]
        self.spot = [node for node in map(_node, workers) if node.name not in spared]
        if not self.spot:
            self.api.close()
            raise BadInput(_NEEDS_A_WORKER.format(name=self.name))

    def lease(self, needs: Needs, recorder: Recorder) -> KindLease:
        self._check_spot()
        self._leases.append(KindLease(self, needs, recorder))
        return self._leases[-1]

    def close(self) -> None:
        def restore(node: KindNode) -> None:
            node.wait_for(HEALTHY, "the kubelet and kube-proxy")
            images = {image for lease in self._leases for image in lease.new_images.get(node.name, [])}
            node.run(_LET_GO, addresses.KUBELET_DROP_IN, *images)

        def cleared() -> bool:
            return not self.api.items("/api/v1/namespaces", labelSelector=DRILL)

        with uninterrupted(), self._turn:
            try:
                poll(cleared, seconds=120, what="the drills' namespaces to go", every=0.2)
            finally:
                for_each(self._nodes, restore)
                self.api.close()


def _node(found: Json) -> KindNode:
    network, settings = next(iter(found["NetworkSettings"]["Networks"].items()), ("kind", {"IPAddress": ""}))
    return KindNode(found["Name"].lstrip("/"), found["Id"], network, settings["IPAddress"], fixed_address=False)


def _is_the_users(pod: Json) -> bool:
    return can_move(pod) and DRILL not in pod["metadata"].get("labels", {})

"""A drill's own nodes in a kind cluster: one that survives, where the load enters, and the doomed ones."""

import random
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.locks import in_turn, queued, try_lock
from spot_chaos._util.threads import for_each, together
from spot_chaos._util.waiting import poll
from spot_chaos.cluster import metadata_addresses
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.images import copy_images, local_images
from spot_chaos.cluster.kind_config import IMAGES_FOLDER
from spot_chaos.cluster.node import KindNode
from spot_chaos.cluster.protocols import Needs, Site
from spot_chaos.cluster.spares import Spares, lock_file
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json, is_ready
from spot_chaos.kube.labels import SPOT_TAINT
from spot_chaos.kube.taints import add_taint
from spot_chaos.kube.undo import Undo
from spot_chaos.metadata.server import MetadataServer

_TURN_S = 3600
HEALTHY = " && ".join(
    f"</dev/tcp/127.0.0.1/{port} && curl --noproxy '*' -sf -m 2 127.0.0.1:{port}/healthz" for port in (10256, 10248)
)
_API_SERVER_ANSWERS = "</dev/tcp/127.0.0.1/6443 && curl --noproxy '*' -sk -m 9 https://127.0.0.1:6443/livez"
_BUSY = 0.8
_AILMENTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


def _routes_to(others: set[KindNode]) -> str:
    """On an adopted cluster, kindnet takes up to 10 s to route to a new node. Pooled clients would settle elsewhere."""
    routes = " && ".join(f"ip route | grep 'via {node.address} '" for node in others)
    return f"{{ ! ls /etc/cni/net.d/*kindnet* || {{ {routes}; }}; }}"


class KindCluster(Protocol):
    """What a lease needs of a kind cluster, ours or an adopted one."""

    folder: Path
    link: HostLink
    throwaway: bool
    mounts_images: bool

    @property
    def api(self) -> Api: ...

    @property
    def on_demand(self) -> list[KindNode]: ...

    @property
    def spot(self) -> list[KindNode]: ...


class KindLease:
    """One drill's nodes in a kind cluster. File locks hold them, so threads and other processes take turns alike."""

    survivor: KindNode
    doomed: list[KindNode]

    def __init__(self, cluster: KindCluster, needs: Needs, recorder: Recorder) -> None:
        self._cluster, self.link = cluster, cluster.link
        self._locks = ExitStack()
        self._queue, self._spares = cluster.folder / "queue", Spares(cluster.folder, cluster.spot)
        self.new_images: dict[str, list[str]] = {}
        if needs.scenario.nodes > len(cluster.spot):
            raise BadInput(
                f"the drill reclaims {needs.scenario.nodes} nodes, and the cluster has {len(cluster.spot)} spot nodes: "
                f"run pytest with --spot-nodes {needs.scenario.nodes}"
            )

        def my_turn() -> bool:
            recorder.waiter.check()
            return self._try_to_take(needs)

        with in_turn(self._queue, seconds=_TURN_S, what="the drills ahead to start"):
            poll(my_turn, seconds=_TURN_S, what="other drills to free their nodes")
        self._undos = {node: self._undo_of(node) for node in self.nodes}
        self.undo = self._undos[self.survivor]

    def _undo_of(self, node: KindNode) -> Undo:
        """Only the holder of a node's lock touches its journal. The survivor's also lists the drill's objects."""
        return Undo(lambda: self._cluster.api, self._cluster.folder / f"{node.name}.undo")

    def _cpus_are_busy(self, node: KindNode) -> bool:
        meter = self.link.cpu_meter(node)
        meter.busy()
        time.sleep(0.3)
        return meter.busy() > _BUSY

    def _try_to_take(self, needs: Needs) -> bool:
        cluster = self._cluster
        spot = random.Random(needs.scenario.seed).sample(cluster.spot, len(cluster.spot))
        spot.sort(key=self._spares.readiest_first)
        with ExitStack() as tried:
            # Survivors last, so that a spot node is never found free while the journal of its pods is out of reach.
            locks = {node: try_lock(lock_file(cluster.folder, node)) for node in [*spot, *cluster.on_demand]}
            free = {node: tried.enter_context(held) for node, held in locks.items() if held}
            survivors = [node for node in cluster.on_demand if node in free]
            doomed = [node for node in spot if node in free][: needs.scenario.nodes]
            others_run = len(survivors) < len(cluster.on_demand)
            if not survivors or len(doomed) < needs.scenario.nodes:
                return False
            if others_run and (needs.runs_alone or self._cpus_are_busy(survivors[0])):
                return False
            for node in reversed(free):  # what a killed run left
                self._undo_of(node).run()
            self.survivor, self.doomed = survivors[0], doomed
            taken = [*(survivors if needs.runs_alone else survivors[:1]), *doomed]
            for node in free.keys() - taken:
                free[node].close()
            self._spares.take(doomed)
            self._locks = tried.pop_all()
        return True

    @property
    def nodes(self) -> list[KindNode]:
        return [self.survivor, *self.doomed]

    def equip(self, needs: Needs, metadata: MetadataServer) -> Site:
        images: dict[str, str] = {}
        together(lambda: images.update(local_images(needs.images)), lambda: for_each(self.nodes, KindNode.revive))
        listen_at, found_at = self._cluster.link.host_addresses(self.survivor)
        described: dict[KindNode, Json] = {}

        def connect(node: KindNode) -> None:
            self._cluster.api  # noqa: B018 - waits for a cluster that is being created
            redirect = metadata_addresses.redirect_script(found_at, metadata.port(node.name, host=listen_at))
            metadata.reset(node.name)
            routed = _routes_to({self._cluster.on_demand[0], *self.nodes} - {node})
            node.wait_for(f"{HEALTHY} && {routed}", "the kubelet, kube-proxy and the pod network", then=redirect)
            described[node] = self._claim(node)

        together(
            lambda: self._copy(images),
            lambda: for_each(self.nodes, connect),
            self._wait_for_dns,
        )
        return Site(
            doomed=[node.name for node in self.doomed],
            survivor=self.survivor.name,
            local_images=set(images),
            capacity=described[self.survivor]["status"]["allocatable"],
        )

    def _copy(self, images: dict[str, str]) -> None:
        def await_lull(node: KindNode) -> None:
            """Unpacking images beside a new API server would slow its start. From its first answer, it mostly waits."""
            if node is self._cluster.on_demand[0]:
                node.wait_for(_API_SERVER_ANSWERS, "the API server")

        folder, mounted = self._cluster.folder / IMAGES_FOLDER / self.survivor.name, self._cluster.mounts_images
        self.new_images |= copy_images(images, self.nodes, await_lull, folder=folder, mounted=mounted)

    def _claim(self, node: KindNode) -> Json:
        def schedulable() -> Json | None:
            found = self._cluster.api.get(f"/api/v1/nodes/{node.name}") or {"spec": {}}
            ailing = any(taint["key"] in _AILMENTS for taint in found["spec"].get("taints", []))
            return found if is_ready(found) and not ailing else None

        found = poll(schedulable, seconds=120, what=f"node {node.name} to be ready")
        if node.address not in [address["address"] for address in found["status"]["addresses"]]:
            raise Inconclusive(f"container {node.name} is not the node of that name in the cluster")
        self._undos[node].will_change(found, shared=False)
        if node in self.doomed and SPOT_TAINT not in found["spec"].get("taints", []):
            add_taint(self._cluster.api, node.name, SPOT_TAINT)
        return found

    def _wait_for_dns(self) -> None:
        def serves() -> bool:
            pods = self._cluster.api.items("/api/v1/namespaces/kube-system/pods", labelSelector="k8s-app=kube-dns")
            return any(map(is_ready, pods))

        poll(serves, seconds=120, what="the cluster's DNS", every=0.1)

    def release(self, *, last: bool) -> None:
        """What is skipped or fails here is done by the next drill that takes these nodes."""
        with self._locks:
            if last and self._cluster.throwaway:
                return
            with suppress(Inconclusive):
                together(
                    self._undo_all, lambda: self._spares.give_back(self.doomed, drills_waiting=queued(self._queue))
                )

    def _undo_all(self) -> None:
        for undo in self._undos.values():
            with suppress(Inconclusive):
                undo.run()

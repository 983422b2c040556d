"""A kind cluster of our own: a kept one where it is fit for use, otherwise a new one, created in the background."""

import secrets
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Self

import msgspec

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.threads import background
from spot_chaos._util.waiting import poll
from spot_chaos.cluster import kube_proxy
from spot_chaos.cluster.engine import Engine
from spot_chaos.cluster.few_cores import add_ballast, favouring, savings_on
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.kind import Creation, Step, pulled_node_image
from spot_chaos.cluster.kind_config import LOOPBACK_PORTS_PER_NODE, Shape, settings_digest
from spot_chaos.cluster.node import KindNode, inspect_containers
from spot_chaos.cluster.protocols import Needs
from spot_chaos.cluster.registry import ClusterFolder, Record, Registry
from spot_chaos.kube.api import Api
lazy from spot_chaos.cluster.lease import KindLease
lazy from spot_chaos.cluster.protocols import Lease
lazy from spot_chaos.history.recorder import Recorder

_Nodes = tuple[list[KindNode], list[KindNode]]


class OwnedCluster:
    """A kind cluster that this package made. Its last user removes it, unless it is kept.

    If a new one has to be made, it gets `spare` more spot nodes than `shape` has.
    """

    mounts_images = True
    _api: Future[Api]
    _nodes: Future[_Nodes]

    def __init__(self, shape: Shape, *, keep: bool = False, group: str | None = None, spare: int = 0) -> None:
        self._spare = spare
        self._engine = Engine.find()
        self.link = HostLink.on(self._engine)
        self.most_loads = LOOPBACK_PORTS_PER_NODE if self.link.through_loopback else self._engine.most_loads
        self._savings = savings_on(self._engine)
        fingerprint = f"{pulled_node_image()} {settings_digest(self._savings)} {self.link.through_loopback}"
        self._on_close = ExitStack()
        try:
            with Registry(self._engine) as registry:
                registry.sweep()
                self._obtain(registry, Record(shape=shape, fingerprint=fingerprint, keep=keep, group=group))
        except BaseException:
            self.close()
            raise

    def _obtain(self, registry: Registry, wanted: Record) -> None:
        for entry in registry.entries():
            record = entry.record
            if record and wanted.group and record.group == wanted.group:
                return self._join(entry, record)
            if not (record and entry.kept):
                continue
            big_enough = record.shape.holds(wanted.shape)
            if not big_enough and not wanted.keep:
                continue
            if big_enough and record.fingerprint == wanted.fingerprint and self._take_up(entry, record):
                return None
            if entry.remove_if_unused():
                wanted = msgspec.structs.replace(
                    wanted, keep=True, shape=Shape(*map(max, record.shape, wanted.shape, strict=False))
                )
        wanted.shape = wanted.shape._replace(spot=wanted.shape.spot + self._spare)
        return self._create(registry.add(f"spot-chaos-{secrets.token_hex(4)}", wanted), wanted)

    def _use(self, entry: ClusterFolder, record: Record) -> None:
        self.name, self.folder, self.throwaway = entry.name, entry.folder, not record.keep
        self._on_close.callback(self._leave, entry, entry.use())

    def _take_up(self, entry: ClusterFolder, record: Record) -> bool:
        """Dead workers come back when they are leased. Anything worse, and the cluster is replaced."""
        self._nodes = background(lambda: _find_nodes(entry, record.shape))
        self._api = background(lambda: _connect(entry, seconds=3))
        if self._nodes.exception() or self._api.exception():
            return False
        self._use(entry, record)
        return True

    def _join(self, entry: ClusterFolder, record: Record) -> None:
        def connect() -> Api:
            entry.creation_lock().close()
            if not entry.created:
                raise Inconclusive(f"another worker could not create cluster {entry.name}")
            return _connect(entry, seconds=60)

        def find_nodes() -> _Nodes:
            self._api.result()
            return _find_nodes(entry, record.shape)

        self._use(entry, record)
        self._api = background(connect)
        self._nodes = background(find_nodes)

    def _create(self, entry: ClusterFolder, record: Record) -> None:
        def assist() -> None:
            """Everything waits for the control plane, so the workers load their images with the CPU that it leaves."""
            with favouring(self._savings, self.on_demand[0], among=[*self.on_demand, *self.spot]):
                creation.wait_for(Step.CONTROL_PLANE)
            kube_proxy.install(self.on_demand, self.spot, self._savings)

        def finish() -> Api:
            with creating:
                assisted = background(assist)
                creation.wait()
                assisted.result()
                api = _connect(entry, seconds=120)
                add_ballast(self._savings, api)
                entry.mark_created()
            return api

        def find_nodes() -> _Nodes:
            creation.wait_for(Step.NODES)
            try:
                return _find_nodes(entry, record.shape)
            except Inconclusive:
                creation.wait()
                raise

        with uninterrupted():
            self._use(entry, record)
            creating = self._on_close.enter_context(entry.creation_lock())
            creation = Creation(self.link, entry.folder, record.shape, self._savings)
            self._on_close.callback(creation.cancel)
        self._nodes = background(find_nodes)
        self._api = background(finish)
        background(Api.preload)

    def _leave(self, entry: ClusterFolder, share: IO[bytes]) -> None:
        with Registry(self._engine):
            share.close()
            if not entry.kept:
                entry.remove_if_unused()

    @property
    def api(self) -> Api:
        return self._api.result()

    @property
    def kubeconfig(self) -> Path:
        self._api.result()
        return self.folder / "kubeconfig"

    @property
    def on_demand(self) -> list[KindNode]:
        return self._nodes.result()[0]

    @property
    def spot(self) -> list[KindNode]:
        return self._nodes.result()[1]

    def lease(self, needs: Needs, recorder: Recorder) -> Lease:
        return KindLease(self, needs, recorder)

    def close(self) -> None:
        with uninterrupted(), self._on_close:
            if hasattr(self, "_api") and self._api.done() and not self._api.exception():
                self.api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _find_nodes(entry: ClusterFolder, shape: Shape) -> _Nodes:
    """kind names the nodes in the order of its configuration. Their addresses are noted while they all have one."""
    containers = {found["Name"].lstrip("/"): found for found in inspect_containers(entry.name)}
    workers = [f"worker{number if number > 1 else ''}" for number in range(1, sum(shape))]
    names = [f"{entry.name}-{suffix}" for suffix in ["control-plane", *workers]]
    if set(names) != set(containers):
        raise Inconclusive(f"cluster {entry.name} lacks some of its nodes")
    noted = entry.folder / "addresses.json"
    if not noted.exists():
        found = {name: containers[name]["NetworkSettings"]["Networks"][entry.name]["IPAddress"] for name in names}
        noted.write_bytes(msgspec.json.encode(found))
    addresses = msgspec.json.decode(noted.read_bytes())
    nodes = [KindNode(name, containers[name]["Id"], entry.name, addresses[name], True) for name in names]
    return nodes[: shape.on_demand], nodes[shape.on_demand :]


def _connect(entry: ClusterFolder, *, seconds: float) -> Api:
    api = Api(entry.folder / "kubeconfig")

    def answers() -> bool:
        with suppress(Inconclusive):
            return bool(api.open("GET", "/readyz", timeout=10))
        return False

    poll(answers, seconds=seconds, what=f"the API server of cluster {entry.name}")
    return api

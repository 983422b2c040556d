"""What a drill needs of a cluster, whether kind's or somebody's staging cluster."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from spot_chaos.cloud.server import MetadataServer
from spot_chaos.cluster.api import Api
from spot_chaos.cluster.undo import Undo
from spot_chaos.evidence.endpoints import EndpointWatch
from spot_chaos.evidence.pods import PodWatch, TrackedPod
from spot_chaos.plan import Plan
from spot_chaos.recorder import Recorder
from spot_chaos.workload.alterations import Site
from spot_chaos.workload.deploy import Deployer


class Node(Protocol):
    @property
    def name(self) -> str: ...

    def freeze(self) -> float:
        """Stop the node dead, and return the moment."""

    def destroy(self) -> None: ...


class Witness(Protocol):
    """Records what the pods' containers do, and lets the load in."""

    attribution: Literal["ports", "connections", "none"]
    signals_seen: bool

    def open_entry(self, endpoints: EndpointWatch) -> str:
        """The URL for the load, once it reaches every pod."""

    def before_disruption(self, routing_lag_s: float) -> None: ...

    def wait_routed(self, away_from: set[str], deadline: float) -> bool:
        """Whether new connections stopped going to those pods in time."""

    def wait_exits_seen(self, pods: Sequence[TrackedPod], deadline: float) -> None: ...

    def expect_death(self, node: str) -> None: ...

    def check(self) -> None:
        """Called each second, to notice a part that hangs."""

    def collect(self) -> None:
        """Record the logs, and end each source that is whole."""

    def close(self) -> None: ...


class Lease(Protocol):
    """Nodes that one drill has to itself."""

    undo: Undo

    @property
    def doomed(self) -> Sequence[Node]: ...

    def equip(self, plan: Plan, metadata: MetadataServer) -> Site:
        """Make the nodes ready for the plan's pods."""

    def witness(self, plan: Plan, recorder: Recorder, pods: PodWatch, deployer: Deployer) -> Witness: ...

    def release(self, *, last: bool) -> None:
        """Undo the drill's changes and bring the nodes back. `last` says that the run plans no other drill."""


class Cluster(Protocol):
    @property
    def kubeconfig(self) -> Path: ...

    @property
    def api(self) -> Api: ...

    def lease(self, plan: Plan, recorder: Recorder) -> Lease:
        """Wait for the plan's turn."""

    def close(self) -> None: ...

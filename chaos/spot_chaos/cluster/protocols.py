"""What a drill needs of a cluster, whether kind's or somebody's staging cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api
from spot_chaos.kube.undo import Undo
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.scenario.model import Scenario


class DoomedNode(Protocol):
    """A node that a drill will kill."""

    @property
    def name(self) -> str: ...

    def freeze(self) -> float:
        """Stop the node dead, and return the moment."""

    def destroy(self) -> None: ...


@dataclass(frozen=True)
class Site:
    """Where a drill runs. A staging cluster has no one survivor, and its pods keep their placement rules."""

    doomed: list[str]
    survivor: str | None = None
    local_images: set[str] = field(default_factory=set)
    capacity: dict[str, str] = field(default_factory=dict)


class Needs(Protocol):
    """What a drill asks of the nodes that it leases."""

    @property
    def scenario(self) -> Scenario: ...

    @property
    def runs_alone(self) -> bool: ...

    @property
    def images(self) -> set[str]: ...


class Lease(Protocol):
    """Nodes that one drill has to itself."""

    undo: Undo

    @property
    def doomed(self) -> Sequence[DoomedNode]: ...

    def equip(self, needs: Needs, metadata: MetadataServer) -> Site:
        """Make the nodes ready for the drill's pods."""

    def release(self, *, last: bool) -> None:
        """Undo the drill's changes and bring the nodes back. `last` says that the run plans no other drill."""


class Cluster(Protocol):
    """A cluster on which drills can lease nodes."""

    @property
    def most_loads(self) -> int:
        """How many workloads can take load in one reclaim. 0 where the user names the way in."""

    @property
    def kubeconfig(self) -> Path: ...

    @property
    def api(self) -> Api: ...

    def lease(self, needs: Needs, recorder: Recorder) -> Lease:
        """Wait for the drill's turn."""

    def close(self) -> None: ...

"""What a drill records of its pods' containers, by whichever means its cluster allows."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Protocol

from spot_chaos.drill.evidence.pods import TrackedPod


class Witness(Protocol):
    """Records what the pods' containers do: their signals, exits, logs and connections."""

    attribution: Literal["ports", "connections", "none"]
    signals_seen: bool

    @property
    def connections(self) -> Counter[str] | None:
        """How many each pod has had so far, where they can be seen."""

    def record_connections(self, owner: str) -> None:
        """Those to one workload, from now on. The earlier ones were the drill's own probes."""

    def record_processes(self) -> None: ...

    def has_exited(self, pod: TrackedPod) -> bool:
        """It may know a second sooner than the API does."""

    def wait_exits_seen(self, pods: Sequence[TrackedPod], deadline: float) -> None:
        """Until the end of each pod is recorded, and its log is whole."""

    def expect_death(self, node: str) -> None: ...

    def check(self) -> None:
        """Called each second, to notice a part that hangs."""

    def collect(self) -> None:
        """Record the logs, and end each source that is whole."""

    def close(self) -> None: ...

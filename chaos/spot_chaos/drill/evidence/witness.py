"""What a drill records of its pods' containers, by whichever means its cluster allows."""

from collections.abc import Sequence
from typing import Literal, Protocol

from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.pods import TrackedPod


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

"""What every way in has."""

from typing import Protocol

from spot_chaos.drill.evidence.witness import Witness


class Entry(Protocol):
    """Where the load is sent, and the routing between there and the workload's pods."""

    def open(self, witness: Witness) -> str:
        """The URL for the load, once it reaches every pod."""

    def delay_routing(self, lag_s: float, *, from_the_end: bool = False) -> None:
        """From now on, routing follows the workload's endpoints so much later.

        With `from_the_end`, a pod that is being deleted counts as ready until it has ended.
        """

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        """Whether new connections stopped going to those pods in time."""

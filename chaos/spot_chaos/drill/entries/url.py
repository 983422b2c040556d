"""The way in on a staging cluster."""

import time

from spot_chaos._util.waiting import Waiter
from spot_chaos.drill.evidence.witness import Witness

_ROUTING_S = 2.0


class UrlEntry:
    """A URL that the user gave. The routing behind it is the cluster's own, and cannot be seen or delayed."""

    def __init__(self, url: str, waiter: Waiter) -> None:
        self._url, self._waiter, self._lag_s = url, waiter, 0.0

    def open(self, witness: Witness) -> str:
        self._waiter.sleep_until(time.time() + _ROUTING_S)
        return self._url

    def delay_routing(self, lag_s: float, *, from_the_end: bool = False) -> None:
        self._lag_s = lag_s

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        self._waiter.sleep_until(min(time.time() + self._lag_s, deadline))
        return True

"""Which pods the Service could send new connections to, and when."""

import math
from bisect import bisect_right

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence

# Beyond the routing lag, what the endpoints controller and kube-proxy may take on a sound machine.
SETTLES_WITHIN_S = 1.0


class Routing:
    """The Service's ready pods over time, and the spans in which it had none."""

    def __init__(self, evidence: Evidence) -> None:
        self.changes = [change for change in evidence.all(ev.Endpoints) if not change.routed]
        self.lag_s = evidence.scenario.routing_lag
        self.ever_ready = {pod for change in self.changes for pod in change.ready}
        self._times = [change.t for change in self.changes]
        self._outages = _outages(self.changes)
        self._routed = [change for change in evidence.all(ev.Endpoints) if change.routed]
        self._routed_outages = _outages(self._routed)

    def ready_at(self, t: float) -> list[str]:
        index = bisect_right(self._times, t)
        return self.changes[index - 1].ready if index else []

    def moved_off_at(self, pod: str, since: float) -> float:
        """When routing, after its lag, stopped sending new connections to the pod."""
        return next((change.t for change in self._routed if change.t >= since and pod not in change.ready), math.inf)

    def outage_at(self, t: float) -> tuple[float, float] | None:
        """The span with no ready pod that a connection opened at `t` would meet."""
        for outages, lag_s in ((self._outages, self.lag_s), (self._routed_outages, 0)):
            for start, end in outages:
                if start <= t <= end + lag_s + SETTLES_WITHIN_S:
                    return start, end
        return None


def _outages(changes: list[ev.Endpoints]) -> list[tuple[float, float]]:
    outages: list[tuple[float, float]] = []
    for change in changes:
        ongoing = bool(outages) and outages[-1][1] == math.inf
        if change.ready and ongoing:
            outages[-1] = (outages[-1][0], change.t)
        elif not change.ready and not ongoing:
            outages.append((change.t, math.inf))
    return outages

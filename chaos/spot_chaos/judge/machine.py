"""When the machine was too starved for its timings to mean anything."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence

LEAST_STALL_S = 0.25
STARVED_SHARE = 0.25
LEAST_STARVED_S = 1.0
SATURATED = 0.97
CONTENDED = 0.8
_REPORTED_WITHIN_S = 1.0


class Stalls:
    """The times for which a thread that should have run did not."""

    def __init__(self, reports: Iterable[ev.Pressure | ev.LoadStatus]) -> None:
        self._ends: list[float] = []
        self._totals = [0.0]
        for t, seconds in sorted((each.t, each.stall_s) for each in reports if each.stall_s >= LEAST_STALL_S):
            # Several processes report the same stall, and it counts once.
            self._totals.append(self._totals[-1] + min(seconds, t - (self._ends[-1] if self._ends else 0)))
            self._ends.append(t)

    def within(self, start: float, end: float) -> float:
        first, last = bisect_right(self._ends, start), bisect_right(self._ends, end + _REPORTED_WITHIN_S)
        return max(0, self._totals[last] - self._totals[first])

    def explain(self, start: float, end: float) -> bool:
        return is_large_share(self.within(start, end), end - start)


def is_large_share(part_s: float, whole_s: float) -> bool:
    return part_s >= max(LEAST_STARVED_S, STARVED_SHARE * whole_s)


class CpuPressure:
    """How busy the machine's CPUs were, second by second, and when it stalled."""

    def __init__(self, evidence: Evidence) -> None:
        pressure = evidence.all(ev.Pressure)
        self.stalls = Stalls(pressure)
        self.client_stalls = Stalls([*pressure, *evidence.all(ev.LoadStatus)])
        self._times = [second.t for second in pressure]
        self._busy = [0.0, *accumulate(second.cpu_busy for second in pressure)]

    def saturated(self, start: float, end: float, share: float = SATURATED) -> bool:
        first, last = bisect_left(self._times, start), bisect_right(self._times, end)
        return last > first and self._busy[last] - self._busy[first] >= share * (last - first)

    def contended(self, start: float, end: float) -> bool:
        """Whether a thread may well have had to wait for a CPU in this short span."""
        busy = self.saturated(start, end + _REPORTED_WITHIN_S + 0.05, CONTENDED)
        return busy or self.client_stalls.within(start, end) > 0

"""When each pod could serve, and so when the workload was down and when it was whole again."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.reclaimed import ReclaimedPod

Span = tuple[float, float]


class Availability:
    """The spans in which each pod was ready, and what follows from them for the workload."""

    def __init__(self, evidence: Evidence, reclaimed: list[ReclaimedPod], noticed_at: float) -> None:
        self._evidence, self._noticed_at = evidence, noticed_at
        self._reclaimed = {pod.name: pod for pod in reclaimed}
        self.watched = evidence.first(ev.Recovery)
        self.began_at = min((pod.leaving_at for pod in reclaimed), default=math.inf)
        self._ready: defaultdict[str, list[Span]] = defaultdict(list)
        for t, pod, ready in _readiness(evidence):
            spans = self._ready[pod]
            is_ready = bool(spans) and spans[-1][1] == math.inf
            if ready and not is_ready:
                spans.append((t, math.inf))
            elif is_ready and not ready:
                spans[-1] = spans[-1][0], t
        doomed = {notice.node for notice in evidence.all(ev.Notice)}
        staying = [placed for placed in evidence.all(ev.PodPlaced) if placed.node not in doomed]
        self._staying = [placed.pod for placed in staying if not evidence.first(ev.PodDeleting, placed.pod)]
        self.replacements = [placed.pod for placed in staying if placed.t > noticed_at]

    def ready_at(self, pod: str) -> float | None:
        return self._ready[pod][0][0] if self._ready[pod] else None

    @cached_property
    def whole_at(self) -> float | None:
        """The first moment at which the pods that stay were as many as the replicas, and all ready."""
        deployed, spans = self._evidence.deployed, [span for pod in self._staying for span in self._ready[pod]]
        if not (deployed and self.watched and math.isfinite(self.began_at)):
            return None
        moments = sorted({max(start, self.began_at) for start, _ in spans})
        replicas = deployed.workload.replicas
        return next((t for t in moments if sum(start <= t < end for start, end in spans) >= replicas), None)

    @cached_property
    def lapses(self) -> list[Span]:
        """The spans in which a pod that nothing was being done to had stopped being ready."""
        lapses = []
        for spans in (self._ready[pod] for pod in self._staying):
            returns = [*(start for start, _ in spans[1:]), math.inf]
            lapses += [(end, back) for (_, end), back in zip(spans, returns, strict=False) if end < math.inf]
        return lapses

    @property
    def outage_s(self) -> float | None:
        """For how long no pod could serve. An evicted pod serves until its stop signal, ready or not."""
        closed = self._evidence.first(ev.Closed)
        if not (closed and math.isfinite(self._noticed_at) and any(self._ready.values())):
            return None
        until = self.watched.t if self.watched else closed.t
        covered_until, outage_s = self._noticed_at, 0.0
        for start, end in [*sorted(self._serving()), (until, until)]:
            outage_s += max(0, min(start, until) - covered_until)
            covered_until = max(covered_until, end)
        return round(outage_s, 3)

    def _serving(self) -> Iterator[Span]:
        for name, spans in self._ready.items():
            pod = self._reclaimed.get(name)
            for start, end in spans:
                yield start, pod.stop_at if pod and end >= pod.leaving_at - 1 else end


def _readiness(evidence: Evidence) -> Iterator[tuple[float, str, bool]]:
    """A history of version 1 has only the Service's endpoints."""
    if changes := evidence.all(ev.PodReadiness):
        yield from ((change.t, change.pod, change.ready) for change in changes)
        return
    before: set[str] = set()
    for endpoints in (each for each in evidence.all(ev.Endpoints) if not each.routed):
        yield from ((endpoints.t, pod, pod not in before) for pod in sorted(before ^ set(endpoints.ready)))
        before = set(endpoints.ready)

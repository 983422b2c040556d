"""Work that outlives its request, followed through the logs of all pods."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import Jobs


class JobBook:
    """Which pod accepted each job, and which jobs no pod finished."""

    def __init__(self, evidence: Evidence, pods: list[ReclaimedPod], noticed_at: float) -> None:
        self._evidence = evidence
        self._deaths = {placed.pod: evidence.death_of(placed.node) for placed in evidence.all(ev.PodPlaced)}
        reclaimed = {pod.name: pod for pod in pods}

        finishes, finished_by_stop = Counter[str](), Counter[str]()
        for job, t, pod in self._lines("finished"):
            finishes[job] += 1
            if pod in reclaimed and t <= reclaimed[pod].stop_at:
                finished_by_stop[pod] += 1

        # A job is in the hands of the pod that accepted it last: a survivor may have taken it over.
        holders: dict[str, tuple[float, str]] = {}
        early_takers: dict[str, str] = {}
        shared: set[str] = set()
        self.accepted_by, accepted_by_stop = Counter[str](), Counter[str]()
        for job, t, pod in self._lines("accepted"):
            self.accepted_by[pod] += 1
            if pod in reclaimed and t <= reclaimed[pod].stop_at:
                accepted_by_stop[pod] += 1
            if job not in finishes:
                holders[job] = max(holders.get(job, (t, pod)), (t, pod))
            if t < noticed_at and early_takers.setdefault(job, pod) != pod:
                shared.add(job)

        self.open_at_stop = accepted_by_stop - finished_by_stop
        self.ids_collide = len(shared) > 1 and 2 * len(shared) > self._fewest_early(noticed_at)
        self.lost: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
        for job, (t, pod) in sorted(holders.items(), key=lambda held: (held[1], held[0])):
            if pod in reclaimed:
                self.lost[pod].append((t, job))
        self.done_twice = sorted(job for job, count in finishes.items() if count > 1)
        self.totals = Jobs(
            accepted=len({job for job, _, _ in self._lines("accepted")}),
            finished=len(finishes),
            lost=sum(map(len, self.lost.values())),
            done_twice=len(self.done_twice),
        )

    def _fewest_early(self, noticed_at: float) -> int:
        """Pods that each number their own jobs share all the ids of the one that has had the fewest."""
        return min(Counter(pod for _, t, pod in self._lines("accepted") if t < noticed_at).values())

    def _lines(self, step: Literal["accepted", "finished"]) -> Iterator[tuple[str, float, str]]:
        for (pod, _), log in self._evidence.logs.by_container.items():
            death = self._deaths.get(pod, math.inf)
            yield from ((job, t, pod) for job, t in getattr(log, step) if t <= death)

"""Work that outlives its request, followed through the logs of all pods."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.machine import CpuPressure
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import Jobs
from spot_chaos.judge.takeover import JobLine, Takeover


class JobBook:
    """Which pod accepted each job, and which jobs are lost, still waiting or done twice."""

    def __init__(self, evidence: Evidence, pods: list[ReclaimedPod], noticed_at: float, machine: CpuPressure) -> None:
        self._evidence = evidence
        self._deaths = {placed.pod: evidence.death_of(placed.node) for placed in evidence.all(ev.PodPlaced)}
        reclaimed = {pod.name: pod for pod in pods}

        finishes, finished_by_stop = Counter[str](), Counter[str]()
        for job, t, pod in self._lines("finished"):
            finishes[job] += 1
            if pod in reclaimed and t <= reclaimed[pod].stop_at:
                finished_by_stop[pod] += 1

        early_takers: dict[str, str] = {}
        shared: set[str] = set()
        self.accepted_by, accepted_by_stop = Counter[str](), Counter[str]()
        for job, t, pod in self._lines("accepted"):
            self.accepted_by[pod] += 1
            if pod in reclaimed and t <= reclaimed[pod].stop_at:
                accepted_by_stop[pod] += 1
            if t < noticed_at and early_takers.setdefault(job, pod) != pod:
                shared.add(job)

        self.open_at_stop = accepted_by_stop - finished_by_stop
        self.ids_collide = len(shared) > 1 and 2 * len(shared) > self._fewest_early(noticed_at)
        ends = {pod.name: pod.gone_at for pod in pods}
        self.takeover = takeover = Takeover(self._lines("accepted"), self._lines("finished"), ends)
        self.lost: defaultdict[str, list[JobLine]] = defaultdict(list)
        self.waiting = [] if evidence.scenario.redelivery == 0 else list(takeover.unfinished_elsewhere)
        for_good = self._nothing_comes_back(machine)
        for line in takeover.abandoned:
            (self.lost[line.pod] if for_good else self.waiting).append(line)
        self.done_twice = sorted(job for job, count in finishes.items() if count > 1)
        self.totals = Jobs(
            accepted=len({job for job, _, _ in self._lines("accepted")}),
            finished=len(finishes),
            lost=sum(map(len, self.lost.values())),
            done_twice=len(self.done_twice),
            waiting=len(self.waiting),
            taken_over=len(takeover.stalls_s),
            stall_s=round(max(takeover.stalls_s), 3) if takeover.stalls_s else None,
        )

    def left_open_by(self, pod: str) -> bool:
        return any(line.pod == pod for line in self.takeover.abandoned)

    def _nothing_comes_back(self, machine: CpuPressure) -> bool:
        redelivery_s, since = self._evidence.scenario.redelivery, self.takeover.redeliverable_at
        if not redelivery_s:
            return redelivery_s == 0
        if not self._evidence.logs_whole or machine.saturated(since, since + redelivery_s):
            return False
        return self.takeover.is_over(redelivery_s + machine.stalls.within(since, since + redelivery_s))

    def _fewest_early(self, noticed_at: float) -> int:
        """Pods that each number their own jobs share all the ids of the one that has had the fewest."""
        return min(Counter(pod for _, t, pod in self._lines("accepted") if t < noticed_at).values())

    def _lines(self, step: Literal["accepted", "finished"]) -> Iterator[JobLine]:
        for (pod, _), log in self._evidence.logs.by_container.items():
            death = self._deaths.get(pod, math.inf)
            yield from (JobLine(job, t, pod) for job, t in getattr(log, step) if t <= death)

"""A pod's last moments, from the notice on."""

import math

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Workload
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.result import Outcome
from spot_chaos.scenario import grace

_WORST_FIRST: tuple[Outcome, ...] = (
    "oom-killed",
    "killed-with-node",
    "killed-at-grace",
    "exited-undrained",
    "failed-fast",
    "unknown",
    "drained",
)


class ReclaimedPod:
    """A pod that was on a doomed node: its eviction, and how each of its containers ended."""

    def __init__(self, evidence: Evidence, workload: Workload, name: str, notice: ev.Notice) -> None:
        self.name, self.notice, self.node = name, notice, notice.node
        self.kill = next(iter(evidence.on_node(ev.NodeKill, notice.node)), None)
        self.death = evidence.death_of(notice.node)
        deleting = evidence.first(ev.PodDeleting, name)
        self.deleting = deleting if deleting and deleting.t <= self.death else None
        self.evictions = [tried for tried in evidence.all(ev.Eviction, name) if notice.t <= tried.t <= self.death]
        self.endings = [Ending(evidence, name, each, since=notice.t, kill=self.kill) for each in workload.containers]
        self.main = next(ending for ending in self.endings if ending.is_main)
        self.sidecars = [ending for ending in self.endings if ending is not self.main]
        self.outcome = min((ending.outcome for ending in self.endings), key=_WORST_FIRST.index)
        self.gone_at = max(ending.alive_until for ending in self.endings)
        self.signal_at = self._signal_at(evidence)

    def _signal_at(self, evidence: Evidence) -> float:
        """Infinite where there was none. Where signals cannot be seen, the earliest that it can have come."""
        if self.main.signal:
            return self.main.signal.t
        if self.deleting and evidence.deployed and not evidence.deployed.signals_seen:
            hook_s = min(self.main.container.prestop_s or 0, self.deleting.grace_s)
            return self.deleting.t + hook_s
        return math.inf

    @property
    def stop_at(self) -> float:
        """When the main container had to stop: at its signal, or at its end if that came first."""
        return min(self.signal_at, self.main.alive_until)

    @property
    def leaving_at(self) -> float:
        return min(self.deleting.t if self.deleting else math.inf, self.stop_at)

    def prestop_s(self, ending: Ending) -> float | None:
        return max(0, ending.signal.t - self.deleting.t) if ending.signal and self.deleting else None

    @property
    def grace_ends_at(self) -> float | None:
        if self.main.force_kill:
            return self.main.force_kill.t
        if not self.deleting:
            return None
        prestop_s = self.prestop_s(self.main) or 0
        return self.deleting.t + prestop_s + grace.available_s(self.deleting.grace_s, prestop_s, math.inf, 0)


def reclaimed_pods(evidence: Evidence) -> list[ReclaimedPod]:
    """The workload's pods that were on a doomed node, and had not been deleted before its notice."""
    if not evidence.deployed:
        return []
    notices = {notice.node: notice for notice in reversed(evidence.all(ev.Notice))}
    reclaimed = []
    for placed in {placed.pod: placed for placed in evidence.all(ev.PodPlaced)}.values():
        notice, deleting = notices.get(placed.node), evidence.first(ev.PodDeleting, placed.pod)
        if notice and not (deleting and deleting.t < notice.t):
            reclaimed.append(ReclaimedPod(evidence, evidence.deployed.workload, placed.pod, notice))
    return sorted(reclaimed, key=lambda pod: (pod.notice.t, pod.name))


def replaced_pods(evidence: Evidence, control: ev.Control) -> list[ReclaimedPod]:
    """The old pods of a rolling update, which is a notice with no node to die."""
    if not evidence.deployed:
        return []
    start = ev.Notice(t=control.since, node="", deadline=math.inf)
    return [ReclaimedPod(evidence, evidence.deployed.workload, pod, start) for pod in control.pods]

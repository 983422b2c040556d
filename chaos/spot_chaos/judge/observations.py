"""All that the rules may look at."""

import math
from collections import Counter, defaultdict
from functools import cached_property

from spot_chaos.history import events as ev
from spot_chaos.history.facts import BARE_PROCESS, JOB_KINDS
from spot_chaos.judge.answers import SEVERAL, WITH_THE_EXIT_S, accept_failing_probes, reject_unlike_baseline
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.jobs import JobBook
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.machine import CpuPressure
from spot_chaos.judge.proof import OpenWork, open_work
from spot_chaos.judge.reclaimed import ReclaimedPod, reclaimed_pods, replaced_pods
from spot_chaos.judge.recovery import Availability
from spot_chaos.judge.result import ControlResult, Slice
from spot_chaos.judge.routing import Routing
from spot_chaos.judge.runtimes import Runtime, identify
from spot_chaos.judge.slices import slices
from spot_chaos.judge.traffic import AT_ONCE_S, Traffic
from spot_chaos.scenario.clouds import CLOUDS, NODE_SHUTDOWN_GRACE_S, timing


class ObservedDrill:
    """One drill as its history shows it: the reclaimed pods, the requests, the routing and the machine."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.scenario = evidence, evidence.scenario
        self.workload = evidence.deployed.workload if evidence.deployed else None
        self.kind = self.workload.kind if self.workload else None
        self.is_bare_process, self.is_job = self.kind == BARE_PROCESS, self.kind in JOB_KINDS
        self.cloud = CLOUDS[self.scenario.cloud]
        self.eviction_delay_s = timing(self.scenario)[1]
        self.machine, self.routing = CpuPressure(evidence), Routing(evidence)

        notice = evidence.first(ev.Notice)
        self.is_node_shutdown = notice is not None and notice.disruption == "node-shutdown"
        if self.is_node_shutdown:
            self.cloud = self.cloud._replace(pod_grace_s=NODE_SHUTDOWN_GRACE_S)
        self.steady = next(reversed(evidence.all(ev.Steady)), None)
        self.noticed_at = noticed_at = notice.t if notice else math.inf
        self.since = since = min(max(0, self.steady.since) if self.steady else math.inf, noticed_at)
        self.zero = notice.t if notice else self.since if self.steady else evidence.began_at

        pods = reclaimed_pods(evidence)
        self.jobs = JobBook(evidence, pods, noticed_at, self.machine) if self.scenario.job_accepted else None
        self.latecomers = [pod for pod in pods if self._came_late_and_never_served(pod)]
        self.reclaimed = [pod for pod in pods if pod not in self.latecomers]
        self.availability = Availability(evidence, self.reclaimed, noticed_at)
        reject_unlike_baseline(evidence, self.reclaimed, noticed_at)
        accept_failing_probes(evidence, self.reclaimed)
        self.traffic = Traffic(
            evidence, self.routing, self.reclaimed, lambda start, end: start >= since or end >= noticed_at
        )
        ours = [attempt for attempt in self.traffic.lost if attempt.error != "client"]
        self.early_errors = [attempt for attempt in ours if attempt.end < noticed_at]
        self.losses = [attempt for attempt in ours if attempt.end >= noticed_at]
        self._losses_by_pod: defaultdict[str | None, list[Attempt]] = defaultdict(list)
        for attempt in self.losses:
            self._losses_by_pod[attempt.pod].append(attempt)

    def at(self, t: float) -> float:
        return round(t - self.zero, 3)

    def found_no_server(self, attempt: Attempt) -> bool:
        """No connection was accepted; or a hop in front answered for one that was not."""
        passed_on = attempt.error == "status" and (attempt.status >= 500 or attempt.grpc_status > 0)
        return attempt.was_not_accepted or (passed_on if self.scenario.through else self._hung_in_a_proxy(attempt))

    def _hung_in_a_proxy(self, attempt: Attempt) -> bool:
        """A port forwarder accepts each connection itself, so one that no pod accepts looks like a slow answer."""
        if self.traffic.ties_requests or attempt.error != "timeout" or attempt.reused:
            return False
        pod = self.traffic.reclaimed_pod_of(attempt)
        return bool(self.routing.outage_at(attempt.start) or (pod and attempt.start >= pod.gone_at))

    def losses_on(self, pod: ReclaimedPod) -> list[Attempt]:
        return self._losses_by_pod[pod.name]

    def _came_late_and_never_served(self, pod: ReclaimedPod) -> bool:
        """In a wave, a replacement can land on a node that is doomed in its turn, and be evicted while it starts."""
        placed = self.evidence.first(ev.PodPlaced, pod.name)
        served = pod.name in self.routing.ever_ready or pod.name in self.evidence.connections.latest
        worked = self.jobs is not None and self.jobs.accepted_by[pod.name] > 0
        would_show = bool(self.routing.changes) or self.jobs is not None
        return placed is not None and placed.t > self.noticed_at and would_show and not (served or worked)

    @cached_property
    def open_work(self) -> dict[str, OpenWork]:
        return open_work(self.evidence, self.traffic, self.reclaimed)

    def exited_under_work(self, pod: ReclaimedPod) -> bool:
        """Whether its exit cut several requests that it had read and held. No race does that, however busy the CPUs."""
        return self._held_at_exit[pod.name] >= SEVERAL

    @cached_property
    def _held_at_exit(self) -> Counter[str]:
        return Counter(
            pod.name
            for pod in self.reclaimed
            for each in self.losses_on(pod)
            if each.error == "closed" and not each.unread and abs(each.end - pod.main.alive_until) <= WITH_THE_EXIT_S
            if each.seconds > AT_ONCE_S + self.machine.client_stalls.within(each.start, each.end)
        )

    def drain_is_proven(self, pod: ReclaimedPod) -> bool:
        had_jobs = self.is_job or bool(self.jobs and self.jobs.open_at_stop[pod.name])
        return had_jobs or self.open_work[pod.name].proves_drain

    @cached_property
    def runtime(self) -> Runtime | None:
        if not self.reclaimed:
            return None
        main = self.reclaimed[0].main
        programs = (main.process.programs or [main.process.name]) if main.process else []
        return identify(programs, main.log.head, self.steady.server if self.steady else "")

    @cached_property
    def slices(self) -> list[Slice]:
        return slices(self.evidence.ledger, self.traffic, since=self.since, noticed_at=self.noticed_at, zero=self.zero)

    @cached_property
    def busy_pods(self) -> set[str]:
        """The reclaimed pods that are proved to have had work."""
        names = {pod.name for pod in self.reclaimed}
        busy = {name for name in names if self.is_job or (self.jobs and self.jobs.accepted_by[name])}
        if not self.traffic.requests.sent:
            return busy
        connected = self.evidence.connections.latest
        match self.traffic.attribution:
            case "none":
                reached = {pod.name for pod in self.reclaimed if pod.name in self.routing.ready_at(pod.notice.t)}
                return busy | reached if self.traffic.ok else busy
            case "connections":
                return busy | (names & connected.keys()) if self.traffic.ok else busy
        busy |= {name for name in names if connected.get(name, 0) >= self.since}
        return busy | self.traffic.reached(names - busy, self.traffic.counts)

    @cached_property
    def control(self) -> ControlResult | None:
        control = next(reversed(self.evidence.all(ev.Control)), None)
        if not control:
            return None

        def counts(start: float, end: float) -> bool:
            return control.since <= start <= control.t and not self.traffic.counts(start, end)

        pods = replaced_pods(self.evidence, control)
        traffic = Traffic(self.evidence, self.routing, pods, counts)
        drained = sum(pod.outcome == "drained" for pod in pods)
        return ControlResult(pods=len(pods), drained=drained, requests=traffic.requests)

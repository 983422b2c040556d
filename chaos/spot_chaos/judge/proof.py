"""Whether a pod's drain was put to the test, and held."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

from spot_chaos.history.events import SocketClosed
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.ledger import CONNECT_ERRORS
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.traffic import Traffic

WELL_AFTER_S = 0.05  # the runtime takes some 20 ms to deliver the signal that it has announced
ENOUGH_REQUESTS = 3
LONG_AFTER_S = 2.0  # no process takes so long to die, so one request is enough
STILL_IN_USE_S = 0.5


@dataclass
class OpenWork:
    """The requests that one pod had open when it had to stop."""

    count: int = 0
    finished_after_s: list[float] = field(default_factory=list)  # of those that ended well
    resendable: int = 0
    had_connections: bool = False
    closed_sockets: int = 0  # with a clean close frame
    cut_sockets: int = 0

    @property
    def proves_drain(self) -> bool:
        """A process that dies at once also finishes a few by luck, but then it leaves more of them to be resent."""
        finished = [after_s for after_s in self.finished_after_s if after_s >= WELL_AFTER_S]
        enough = len(finished) >= ENOUGH_REQUESTS or max(finished, default=0) >= LONG_AFTER_S
        return (enough and 2 * len(finished) > self.resendable) or (self.closed_sockets > 0 and not self.cut_sockets)


def asked_to_stop_at(pod: ReclaimedPod) -> float:
    """A preStop hook may do the draining and end the process, and then there is no signal."""
    return pod.signal_at if pod.signal_at <= pod.main.alive_until else pod.leaving_at


def open_work(evidence: Evidence, traffic: Traffic, pods: list[ReclaimedPod]) -> dict[str, OpenWork]:
    """In one pass over the attempts, however many pods there are."""
    work = {pod.name: OpenWork() for pod in pods}
    stopping = {pod.name: pod for pod in pods if math.isfinite(asked_to_stop_at(pod))}
    if not stopping or evidence.scenario.through:  # the load has no connection to a pod behind another hop
        return work
    times = sorted(map(asked_to_stop_at, stopping.values()))
    lately_s = max(STILL_IN_USE_S, 4 / (evidence.scenario.rate or math.inf))
    first, last = times[0] - lately_s, times[-1]
    pod_of = traffic.pod_of if traffic.ties_requests else _by_last_use(traffic, list(stopping.values()))

    def note(start: float, end: float, port: int, opened: float, *, ok: bool) -> None:
        if times[bisect_left(times, start)] > end + lately_s or not (pod := stopping.get(pod_of(port, opened) or "")):
            return
        own, at = work[pod.name], asked_to_stop_at(pod)
        if start <= at < end:
            own.count += 1
            own.had_connections = True
            if ok:
                own.finished_after_s.append(min(end, pod.main.alive_until) - at)
        elif opened != start and start <= at <= end + lately_s:
            own.had_connections = True

    for start, end, port, opened in evidence.ledger.ok():
        if start <= last and end > first:
            note(start, end, port, opened, ok=True)
    for attempt in traffic.bad:
        if attempt.start <= last and attempt.error not in (*CONNECT_ERRORS, "client"):
            note(attempt.start, attempt.end, attempt.port, attempt.opened, ok=False)
        if attempt.pod in work:
            work[attempt.pod].resendable += attempt.resendable and attempt.idempotent
            work[attempt.pod].cut_sockets += attempt.error == "socket-cut"
    for closed in evidence.all(SocketClosed):
        if (pod := stopping.get(pod_of(closed.port, closed.opened) or "")) and closed.t >= pod.leaving_at:
            work[pod.name].closed_sockets += 1
    if not traffic.ties_requests and traffic.ok and not any(each.had_connections for each in work.values()):
        for each in work.values():  # the load cannot see connections behind a proxy, nor another client's
            each.had_connections = traffic.attribution == "none" or traffic.self_reported
    return work


def _by_last_use(traffic: Traffic, pods: list[ReclaimedPod]) -> Callable[[int, float], str | None]:
    """Where ports tell nothing: a kept-alive connection that fell out of use as a pod stopped was to that pod."""
    last_use: dict[tuple[int, float], float] = {}
    for start, end, port, opened in traffic.attempts():
        if opened != start:
            last_use[port, opened] = max(end, last_use.get((port, opened), end))

    def pod_of(port: int, opened: float) -> str | None:
        ended = last_use.get((port, opened), math.inf)
        likely = [pod for pod in pods if asked_to_stop_at(pod) - 1 <= ended <= pod.main.alive_until + WELL_AFTER_S]
        # Pods that stop together share such connections out, since nothing tells whose each was.
        return likely[port // 2 % len(likely)].name if likely else None

    return pod_of

"""The parts of a result that describe, and decide nothing."""

import math
from collections import Counter
from typing import Literal

from spot_chaos.history import events as ev
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.logs import TAIL_LINES
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import CloudFit, LogLine, Loss, LossPhase, Node, Outcome, Pause, Pod, TimeSpent
from spot_chaos.judge.rules.dropped import dropped
from spot_chaos.scenario import grace
from spot_chaos.scenario.clouds import CLOUDS, Cloud


def pod(drill: ObservedDrill, pod: ReclaimedPod) -> Pod:
    main, grace_ends_at = pod.main, pod.grace_ends_at
    signal_at, exit_at = _time(main.signal), _time(main.exit)
    first_kill = min(pod.notice.deadline, math.inf if grace_ends_at is None else grace_ends_at)
    last_exit = pod.gone_at if all(ending.exit for ending in pod.endings) else None

    def at(t: float | None) -> float | None:
        return None if t is None else drill.at(t)

    return Pod(
        name=pod.name,
        node=pod.node,
        outcome=outcome(drill, pod),
        marker_required=main.needs_marker,
        exit_code=main.exit.code if main.exit else None,
        in_flight_at_signal=drill.open_work[pod.name].count if main.signal and drill.traffic.ties_requests else None,
        shutdown_s=_between(signal_at, exit_at),
        margin_s=_between(last_exit, first_kill),
        lost=sum(map(drill.traffic.is_final, drill.losses_on(pod))),
        stop_signal=main.signal.signal if main.signal else None,
        notice_at=drill.at(pod.notice.t),
        evicted_at=at(_time(pod.deleting)),
        signal_at=at(signal_at),
        marker_at=at(_time(main.marker or main.fail_fast)),
        exit_at=at(exit_at),
        grace_ends_at=at(grace_ends_at),
        stages=_stages(drill, pod),
        gc_pauses=[
            Pause(drill.at(t - seconds), seconds)
            for t, seconds in sorted(main.log.pauses)
            if pod.notice.t < t <= main.alive_until
        ],
        log=_log(drill, pod),
    )


def outcome(drill: ObservedDrill, pod: ReclaimedPod) -> Outcome:
    """With no marker to go by, a clean exit is a drain only if it dropped no open work."""
    return (
        "exited-undrained" if pod.outcome == "drained" and not pod.main.marker and dropped(drill, pod) else pod.outcome
    )


def _stages(drill: ObservedDrill, pod: ReclaimedPod) -> TimeSpent:
    main, deleted_at = pod.main, _time(pod.deleting)
    read_at, acted_at = _reaction(drill, pod.notice)
    detected_at = min((t for t in (read_at, acted_at) if t is not None), default=None)
    marker_at = _time(main.marker or main.fail_fast)
    end = main.alive_until if math.isfinite(main.alive_until) and (main.exit or main.outcome != "unknown") else None
    signal_at = _time(main.signal)
    return TimeSpent(
        detection_s=_between(pod.notice.t, detected_at),
        eviction_wait_s=_between(detected_at, end if deleted_at is None else deleted_at),
        prestop_s=_between(deleted_at, signal_at),
        drain_s=_between(signal_at, end if marker_at is None else marker_at),
        cleanup_s=None if marker_at is None else _between(max(marker_at, signal_at or marker_at), end),
    )


def _log(drill: ObservedDrill, pod: ReclaimedPod) -> list[LogLine]:
    found: dict[tuple[float, str, int], tuple[str, Literal["marker", "failure"] | None]] = {}
    for ending in pod.endings:
        found |= {(t, ending.name, n): (text, None) for t, n, text in ending.log.tail if t <= pod.death}
        for line in (*ending.markers[-TAIL_LINES:], *ending.fail_fasts[:TAIL_LINES]):
            found[line.t, ending.name, line.n] = (line.text, "marker")
        for line in ending.failures[:TAIL_LINES]:
            found[line.t, ending.name, line.n] = (line.text, "failure")
    return [LogLine(drill.at(key[0]), key[1], *found[key]) for key in sorted(found)]


def node(drill: ObservedDrill, notice: ev.Notice) -> Node:
    kill = next(iter(drill.evidence.on_node(ev.NodeKill, notice.node)), None)
    read_at, acted_at = _reaction(drill, notice)
    return Node(
        name=notice.node,
        notice_at=drill.at(notice.t),
        deadline_at=drill.at(notice.deadline),
        first_read_at=None if read_at is None else drill.at(read_at),
        acted_at=None if acted_at is None else drill.at(acted_at),
        killed_at=drill.at(kill.t) if kill else None,
        killed_early=bool(kill and kill.early),
    )


def _reaction(drill: ObservedDrill, notice: ev.Notice) -> tuple[float | None, float | None]:
    """When the notice was first read, and when something was first done about it."""
    death = drill.evidence.death_of(notice.node)
    reads = [read.t for read in drill.evidence.on_node(ev.MetadataRead, notice.node) if read.noticed]
    acts = [taint.t for taint in drill.evidence.on_node(ev.Taint, notice.node) if notice.t <= taint.t <= death]
    acts += [pod.deleting.t for pod in drill.reclaimed if pod.node == notice.node and pod.deleting]
    return min(reads, default=None), min(acts, default=None)


def losses(drill: ObservedDrill) -> list[Loss]:
    alike = Counter(
        (each.pod, _phase(drill, each), each.described, each.reused, each.inferred, _hop(drill, each))
        for each in drill.traffic.lost
    )
    return [
        Loss(pod=pod, phase=phase, error=error, reused=reused, inferred=inferred, hop=hop, count=count)
        for (pod, phase, error, reused, inferred, hop), count in alike.items()
    ]


def _hop(drill: ObservedDrill, attempt: Attempt) -> str | None:
    """The first hop is never disturbed, so whatever it answered, cut or held was lost behind it."""
    if not (through := drill.scenario.through) or not drill.workload:
        return None
    return f"client to {through}" if attempt.was_not_accepted else f"{through} to {drill.workload.name}"


def _phase(drill: ObservedDrill, attempt: Attempt) -> LossPhase:
    """The part of its pod's shutdown in which an attempt was lost. One that the exit cut counts for the drain."""
    pod = drill.traffic.reclaimed_pod_of(attempt)
    if attempt.end < drill.noticed_at:
        return "baseline"
    if not pod:
        return "survivor" if attempt.pod else "unknown"
    if not pod.main.exit and attempt.end >= pod.death:
        return "after-kill"
    if attempt.start >= pod.main.alive_until:
        return "after-exit"
    if attempt.end >= pod.signal_at:
        return "drain"
    return "prestop" if pod.deleting and attempt.end >= pod.deleting.t else "notice"


def cloud_fits(drill: ObservedDrill) -> list[CloudFit]:
    """A drain that was cut short, or had no work, is only a lower bound: it rules clouds out, and never in."""
    chains = [pod.gone_at - pod.deleting.t for pod in drill.reclaimed if pod.deleting and pod.outcome != "unknown"]
    if not chains:
        return []
    measured = all(outcome(drill, pod) == "drained" and drill.drain_is_proven(pod) for pod in drill.reclaimed)
    chain_s = max(chains)

    def fits(cloud: Cloud) -> bool:
        room_s = grace.granted_grace_s(cloud.window_s - cloud.eviction_delay_s, cloud.pod_grace_s)
        return chain_s + grace.LEAST_MARGIN_S <= room_s

    known = (cloud for cloud in CLOUDS.values() if measured or not fits(cloud))
    return [CloudFit(cloud=cloud.name, window_s=cloud.window_s, fits=fits(cloud)) for cloud in known]


def _time(event: ev.Event | None) -> float | None:
    return event.t if event else None


def _between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(max(0, end - start), 3)

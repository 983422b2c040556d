"""The parts of a result that describe, and decide nothing."""

import math
from collections import Counter
from typing import Literal

from spot_chaos import events as ev
from spot_chaos.cloud.catalog import CLOUDS, Cloud
from spot_chaos.judge import budget
from spot_chaos.judge.case import Case
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.lives import Life
from spot_chaos.judge.logs import TAIL_LINES
from spot_chaos.judge.result import CloudFit, LogLine, Loss, LossPhase, Node, Pause, Pod, Stages


def pod(case: Case, life: Life) -> Pod:
    main, grace_ends_at = life.main, life.grace_ends_at
    signal_at, exit_at = _time(main.signal), _time(main.exit)
    first_kill = min(life.notice.deadline, math.inf if grace_ends_at is None else grace_ends_at)
    last_exit = life.gone_at if all(ending.exit for ending in life.endings) else None

    def at(t: float | None) -> float | None:
        return None if t is None else case.at(t)

    return Pod(
        name=life.name,
        node=life.node,
        outcome=life.outcome,
        exit_code=main.exit.code if main.exit else None,
        in_flight_at_signal=case.traffic.in_flight_at_signal.get(life.name),
        shutdown_s=_between(signal_at, exit_at),
        margin_s=_between(last_exit, first_kill),
        lost=sum(map(case.traffic.is_final, case.losses_on(life))),
        stop_signal=main.signal.signal if main.signal else None,
        notice_at=case.at(life.notice.t),
        evicted_at=at(_time(life.deleting)),
        signal_at=at(signal_at),
        marker_at=at(_time(main.marker or main.fail_fast)),
        exit_at=at(exit_at),
        grace_ends_at=at(grace_ends_at),
        stages=_stages(case, life),
        gc_pauses=[
            Pause(case.at(t - seconds), seconds)
            for t, seconds in sorted(main.log.pauses)
            if life.notice.t < t <= main.alive_until
        ],
        log=_log(case, life),
    )


def _stages(case: Case, life: Life) -> Stages:
    main, deleted_at = life.main, _time(life.deleting)
    read_at, acted_at = _reaction(case, life.notice)
    detected_at = min((t for t in (read_at, acted_at) if t is not None), default=None)
    marker_at = _time(main.marker or main.fail_fast)
    end = main.alive_until if math.isfinite(main.alive_until) and (main.exit or main.outcome != "unknown") else None
    signal_at = _time(main.signal)
    return Stages(
        detection_s=_between(life.notice.t, detected_at),
        eviction_wait_s=_between(detected_at, end if deleted_at is None else deleted_at),
        prestop_s=_between(deleted_at, signal_at),
        drain_s=_between(signal_at, end if marker_at is None else marker_at),
        cleanup_s=None if marker_at is None else _between(max(marker_at, signal_at or marker_at), end),
    )


def _log(case: Case, life: Life) -> list[LogLine]:
    found: dict[tuple[float, str, int], tuple[str, Literal["marker", "failure"] | None]] = {}
    for ending in life.endings:
        found |= {(t, ending.name, n): (text, None) for t, n, text in ending.log.tail if t <= life.death}
        for line in (*ending.markers[-TAIL_LINES:], *ending.fail_fasts[:TAIL_LINES]):
            found[line.t, ending.name, line.n] = (line.text, "marker")
        for line in ending.failures[:TAIL_LINES]:
            found[line.t, ending.name, line.n] = (line.text, "failure")
    return [LogLine(case.at(key[0]), key[1], *found[key]) for key in sorted(found)]


def node(case: Case, notice: ev.Notice) -> Node:
    kill = next(iter(case.evidence.on_node(ev.NodeKill, notice.node)), None)
    read_at, acted_at = _reaction(case, notice)
    return Node(
        name=notice.node,
        notice_at=case.at(notice.t),
        deadline_at=case.at(notice.deadline),
        first_read_at=None if read_at is None else case.at(read_at),
        acted_at=None if acted_at is None else case.at(acted_at),
        killed_at=case.at(kill.t) if kill else None,
        killed_early=bool(kill and kill.early),
    )


def _reaction(case: Case, notice: ev.Notice) -> tuple[float | None, float | None]:
    """When the notice was first read, and when something was first done about it."""
    death = case.evidence.death_of(notice.node)
    reads = [read.t for read in case.evidence.on_node(ev.MetadataRead, notice.node) if read.noticed]
    acts = [taint.t for taint in case.evidence.on_node(ev.Taint, notice.node) if notice.t <= taint.t <= death]
    acts += [life.deleting.t for life in case.lives if life.node == notice.node and life.deleting]
    return min(reads, default=None), min(acts, default=None)


def losses(case: Case) -> list[Loss]:
    alike = Counter(
        (each.pod, _phase(case, each), _error(each), each.reused, each.inferred) for each in case.traffic.lost
    )
    return [
        Loss(pod=pod, phase=phase, error=error, reused=reused, inferred=inferred, count=count)
        for (pod, phase, error, reused, inferred), count in alike.items()
    ]


def _error(attempt: Attempt) -> str:
    return f"status {attempt.status}" if attempt.error == "status" else attempt.error


def _phase(case: Case, attempt: Attempt) -> LossPhase:
    """By the moment of the loss. What the exit cuts belongs to the drain."""
    life = case.traffic.life_of(attempt)
    if attempt.end < case.noticed_at:
        return "baseline"
    if not life:
        return "survivor" if attempt.pod else "unknown"
    if not life.main.exit and attempt.end >= life.death:
        return "after-kill"
    if attempt.start >= life.main.alive_until:
        return "after-exit"
    if attempt.end >= life.signal_at:
        return "drain"
    return "prestop" if life.deleting and attempt.end >= life.deleting.t else "notice"


def cloud_fits(case: Case) -> list[CloudFit]:
    """A drain that was cut short is only a lower bound: it rules clouds out, and never in."""
    chains = [life.gone_at - life.deleting.t for life in case.lives if life.deleting and life.outcome != "unknown"]
    if not chains:
        return []
    measured = all(life.outcome == "drained" for life in case.lives)
    chain_s = max(chains)

    def fits(cloud: Cloud) -> bool:
        room_s = budget.granted_grace_s(cloud.window_s - cloud.eviction_delay_s, cloud.pod_grace_s)
        return chain_s + budget.LEAST_MARGIN_S <= room_s

    known = (cloud for cloud in CLOUDS.values() if measured or not fits(cloud))
    return [CloudFit(cloud=cloud.name, window_s=cloud.window_s, fits=fits(cloud)) for cloud in known]


def _time(event: ev.Event | None) -> float | None:
    return event.t if event else None


def _between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(max(0, end - start), 3)

"""Fixes in the user's own numbers."""

import math

from spot_chaos.judge.endings import Ending
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.diagnosis import seconds
from spot_chaos.scenario import grace


def hook_s(pod: ReclaimedPod, ending: Ending) -> float:
    if not ending.container.prestop:
        return 0
    seen = pod.prestop_s(ending)
    return round((ending.container.prestop_s or 0) if seen is None else seen, 1)


def waited_s(pod: ReclaimedPod, ending: Ending) -> float:
    """From the container's stop signal to its end."""
    return max(0, ending.alive_until - (ending.signal.t if ending.signal else pod.stop_at))


def grace_advice(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending, drain_s: float) -> str:
    """For a drain that was cut short, so that `drain_s` is only a lower bound."""
    prestop_s, drain_s = hook_s(pod, ending), round(drain_s, 1)
    window_s = pod.notice.deadline - pod.notice.t
    delay_s = round(pod.deleting.t - pod.notice.t, 1) if pod.deleting else drill.eviction_delay_s
    have_s = drill.workload.grace_s if drill.workload else 0
    proposal = grace.propose(prestop_s, drain_s, window_s, delay_s, drill.cloud.pod_grace_s)
    needs = f"preStop {seconds(prestop_s)} + a drain of more than {seconds(drain_s)}"
    if proposal.fits and proposal.grace_s <= have_s:
        return f"Your grace of {seconds(have_s)} leaves {seconds(have_s - prestop_s)} after preStop."
    if proposal.fits:
        return f"{needs} needs grace of {proposal.grace_s} s or more; you have {seconds(have_s)}."
    limit = (
        f"{drill.cloud.name} gives a pod {seconds(drill.cloud.pod_grace_s)}"
        if drill.cloud.pod_grace_s is not None and drill.cloud.pod_grace_s < window_s - delay_s
        else f"the {seconds(window_s)} window leaves {seconds(window_s - delay_s)} after the eviction"
    )
    room_s = max(0, proposal.grace_s - prestop_s - grace.LEAST_MARGIN_S)
    return (
        f"More grace is no fix: {limit}, and {needs} does not fit. Finish or fail fast within {seconds(room_s)} of "
        f"the stop signal, with grace of {proposal.grace_s} s; you have {seconds(have_s)}."
    )


def sleep_advice(drill: ObservedDrill, at_least_s: float = 0) -> str:
    sleep_s = math.ceil(max(drill.routing.lag_s + 2 * SETTLES_WITHIN_S, at_least_s))
    return f"lifecycle.preStop.sleep.seconds: {sleep_s}"


def retry_advice(drill: ObservedDrill) -> str:
    if drill.scenario.retries:
        return f"Your clients' retries ({drill.scenario.retries}, {seconds(drill.scenario.retry_delay)} apart) count."
    return "If your clients retry, declare it with --retries."

"""Fixes in the user's own numbers."""

import math

from spot_chaos.judge import budget
from spot_chaos.judge.case import Case
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.lives import Life
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.diagnosis import seconds


def hook_s(life: Life, ending: Ending) -> float:
    if not ending.container.prestop:
        return 0
    seen = life.prestop_s(ending)
    return round((ending.container.prestop_s or 0) if seen is None else seen, 1)


def waited_s(life: Life, ending: Ending) -> float:
    """From the container's stop signal to its end."""
    return max(0, ending.alive_until - (ending.signal.t if ending.signal else life.stop_at))


def grace_advice(case: Case, life: Life, ending: Ending, drain_s: float) -> str:
    """For a drain that was cut short, so that `drain_s` is only a lower bound."""
    prestop_s, drain_s = hook_s(life, ending), round(drain_s, 1)
    window_s = life.notice.deadline - life.notice.t
    delay_s = round(life.deleting.t - life.notice.t, 1) if life.deleting else case.eviction_delay_s
    have_s = case.workload.grace_s if case.workload else 0
    proposal = budget.propose(prestop_s, drain_s, window_s, delay_s, case.cloud.pod_grace_s)
    needs = f"preStop {seconds(prestop_s)} + a drain of more than {seconds(drain_s)}"
    if proposal.fits and proposal.grace_s <= have_s:
        return f"Your grace of {seconds(have_s)} leaves {seconds(have_s - prestop_s)} after preStop."
    if proposal.fits:
        return f"{needs} needs grace of {proposal.grace_s} s or more; you have {seconds(have_s)}."
    limit = (
        f"{case.cloud.name} gives a pod {seconds(case.cloud.pod_grace_s)}"
        if case.cloud.pod_grace_s is not None and case.cloud.pod_grace_s < window_s - delay_s
        else f"the {seconds(window_s)} window leaves {seconds(window_s - delay_s)} after the eviction"
    )
    room_s = max(0, proposal.grace_s - prestop_s - budget.LEAST_MARGIN_S)
    return (
        f"More grace is no fix: {limit}, and {needs} does not fit. Finish or fail fast within {seconds(room_s)} of "
        f"the stop signal, with grace of {proposal.grace_s} s; you have {seconds(have_s)}."
    )


def sleep_advice(case: Case, at_least_s: float = 0) -> str:
    sleep_s = math.ceil(max(case.routing.lag_s + 2 * SETTLES_WITHIN_S, at_least_s))
    return f"lifecycle.preStop.sleep.seconds: {sleep_s}"


def retry_advice(case: Case) -> str:
    if case.scenario.retries:
        return (
            f"Your clients' retries ({case.scenario.retries}, {seconds(case.scenario.retry_delay)} apart) are counted."
        )
    return "If your clients retry, declare it with --retries."

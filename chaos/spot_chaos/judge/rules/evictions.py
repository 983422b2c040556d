"""Why a pod was evicted too late, or never, before its node died."""

from collections import Counter

from spot_chaos import events as ev
from spot_chaos.judge.case import Case
from spot_chaos.judge.lives import Life
from spot_chaos.judge.machine import is_large_share
from spot_chaos.judge.rules.advice import retry_advice
from spot_chaos.judge.rules.diagnosis import Diagnosis, Sighting, quoted, seconds
from spot_chaos.phrases import counted, listed

HANDLER_REACTS_WITHIN_S = 2.0


def no_warning(case: Case, life: Life) -> Diagnosis | None:
    if life.notice.published:
        return None
    return Diagnosis(
        "notice-missed",
        f"{life.node} died with no notice, and {life.name} with it.",
        f"No drain can help here: only retries save these requests. {retry_advice(case)} "
        "Waive this kind to measure the loss without failing.",
    )


def eviction_blocked(case: Case, life: Life) -> Diagnosis | None:
    refusals = [tried for tried in life.evictions if tried.status == 429 or "PodDisruptionBudget" in tried.message]
    budgets = [budget.name for budget in case.workload.disruption_budgets] if case.workload else []
    taints = _taints(case, life)
    if refusals:
        since, seen = refusals[0].t, f"{counted(len(refusals), 'eviction')} refused: {quoted(refusals[-1].message)}"
    elif case.scenario.handler == "none" and taints and budgets and not life.deleting:
        since, seen = taints[0].t, "your handler tainted the node, but the pod was never deleted"
    else:
        return None
    blocked_s, window_s = (life.deleting.t if life.deleting else life.death) - since, life.death - life.notice.t
    if life.deleting and life.main.signal and not is_large_share(blocked_s, window_s):
        return None
    name = f"The disruption budget {listed(budgets)}" if budgets else "A disruption budget"
    allows_none = case.workload and any(budget.evictions_allowed < 1 for budget in case.workload.disruption_budgets)
    return Diagnosis(
        "eviction-blocked",
        f"{name} held {life.name} for {seconds(blocked_s)} of the {seconds(window_s)} window; {seen}.",
        f"{name} allows no eviction even with every replica ready: set maxUnavailable to 1 or more, or add replicas."
        if allows_none
        else f"The node dies whatever the budget says. Let it allow the {counted(len(case.lives), 'pod')} reclaimed "
        f"here to go at once, or keep spare capacity, so that replacements take well under {seconds(blocked_s)}.",
        evidence=[(tried.t, f"eviction answered {tried.status}") for tried in refusals[:1] + refusals[1:][-1:]],
        setting="pdb",
    )


def builtin_handler_failed(case: Case, life: Life) -> Diagnosis | None:
    if case.scenario.handler != "builtin":
        return None
    window_s = life.death - life.notice.t
    due_s = case.eviction_delay_s + HANDLER_REACTS_WITHIN_S
    if not life.deleting and window_s <= case.eviction_delay_s + HANDLER_REACTS_WITHIN_S / 2:
        return Diagnosis(
            "notice-missed",
            f"The {seconds(window_s)} window was over before {life.name} was evicted.",
            f"The eviction delay is {seconds(case.eviction_delay_s)}: the handler must act well within the window.",
        )
    if life.deleting:
        tried_at = min([life.deleting.t, *(tried.t for tried in life.evictions if tried.status == 429)])
        if not is_large_share(tried_at - life.notice.t - due_s, window_s):
            return None
    answers = listed([f"{tried.status} {tried.message}".strip() for tried in life.evictions[-1:]])
    return Diagnosis(
        "harness-trouble",
        f"The built-in handler did not evict {life.name} in time" + (f" (last answer: {answers})." if answers else "."),
        "This is not the service's fault. Run the drill again.",
    )


def notice_missed(case: Case, life: Life) -> Diagnosis | None:
    if life.deleting:
        return None
    reads = [
        read for read in case.evidence.on_node(ev.MetadataRead, life.node) if life.notice.t <= read.t <= life.death
    ]
    noticed = next((read for read in reads if read.noticed), None)
    answers = Counter(f"{read.method} {read.path} answered {read.status}" for read in reads)
    seen = listed([f"{answer} ({counted(count, 'time')})" for answer, count in answers.most_common()])
    if noticed:
        what = f"The notice was read after {seconds(noticed.t - life.notice.t)}"
        fix = "Make the handler drain the node as soon as it reads the notice; check its permissions and its own delay."
    elif reads:
        what = f"No read of the metadata got the notice: {seen}"
        refused = any(read.status in (400, 401, 403) for read in reads)
        fix = f"Send the {'token or header' if refused else 'request'} that {case.cloud.name}'s notice needs."
    else:
        what = "Nothing read the node's metadata"
        fix = "Run a termination handler on every spot node, with tolerations for the node's taints."
    evidence: list[Sighting] = [(life.notice.t, f"{life.node} gets its notice")]
    evidence += [
        (read.t, f"{read.method} {read.path}: {read.status}") for read in ([noticed] if noticed else reads[:3])
    ]
    evidence += [(taint.t, f"{life.node} is tainted {taint.key}") for taint in _taints(case, life)[:1]]
    window = seconds(life.death - life.notice.t)
    return Diagnosis("notice-missed", f"Nothing evicted {life.name} in {window}. {what}.", fix, evidence=evidence)


def _taints(case: Case, life: Life) -> list[ev.Taint]:
    return [taint for taint in case.evidence.on_node(ev.Taint, life.node) if life.notice.t <= taint.t <= life.death]

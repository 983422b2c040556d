"""Why a pod was evicted too late, or never, before its node died."""

from collections import Counter

from spot_chaos._util.phrases import counted, listed
from spot_chaos.history import events as ev
from spot_chaos.judge.machine import is_large_share
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.advice import retry_advice
from spot_chaos.judge.rules.diagnosis import Diagnosis, Sighting, quoted, seconds

HANDLER_REACTS_WITHIN_S = 2.0


def no_warning(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis | None:
    if pod.notice.published:
        return None
    return Diagnosis(
        "notice-missed",
        f"{pod.node} died with no notice, and {pod.name} with it.",
        f"No drain can help here: only retries save these requests. {retry_advice(drill)} "
        "Waive this kind to measure the loss without failing.",
    )


def left_alone(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis | None:
    passed_over = next((tried for tried in pod.evictions if tried.status == 0), None)
    if not passed_over:
        return None
    waited_s, window_s = (pod.deleting.t if pod.deleting else pod.death) - passed_over.t, pod.death - pod.notice.t
    if pod.deleting and pod.main.signal and not is_large_share(waited_s, window_s):
        return None
    if pod.notice.disruption == "drain":
        return Diagnosis(
            "eviction-blocked",
            f"{pod.name} was never asked to stop: a drain leaves a DaemonSet's pods on their node.",
            "Serve clients from a Deployment, and have the pod itself watch the notice for any last work. Karpenter "
            "and the kubelet's graceful node shutdown do stop such pods: drill yours with --disruption.",
            evidence=[(passed_over.t, f"{pod.name} is not evicted")],
            setting="workload",
        )
    return Diagnosis(
        "eviction-blocked",
        f"Karpenter left {pod.name} alone for {seconds(waited_s)} of the {seconds(window_s)} window, because "
        f"{passed_over.message}.",
        "The cloud takes the node all the same. Remove that from pods on spot nodes, or keep them off spot nodes.",
        evidence=[(passed_over.t, f"{pod.name} is not evicted")],
        setting="workload",
    )


def eviction_blocked(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis | None:
    refusals = [tried for tried in pod.evictions if tried.status == 429 or "PodDisruptionBudget" in tried.message]
    budgets = [budget.name for budget in drill.workload.disruption_budgets] if drill.workload else []
    taints = _taints(drill, pod)
    if refusals:
        since, seen = refusals[0].t, f"{counted(len(refusals), 'eviction')} refused: {quoted(refusals[-1].message)}"
    elif drill.scenario.handler == "none" and taints and budgets and not pod.deleting:
        since, seen = taints[0].t, "your handler tainted the node, but the pod was never deleted"
    else:
        return None
    blocked_s, window_s = (pod.deleting.t if pod.deleting else pod.death) - since, pod.death - pod.notice.t
    if pod.deleting and pod.main.signal and not is_large_share(blocked_s, window_s):
        return None
    name = f"The disruption budget {listed(budgets)}" if budgets else "A disruption budget"
    allows_none = drill.workload and any(each.evictions_allowed < 1 for each in drill.workload.disruption_budgets)
    return Diagnosis(
        "eviction-blocked",
        f"{name} held {pod.name} for {seconds(blocked_s)} of the {seconds(window_s)} window; {seen}.",
        f"{name} allows no eviction even with every replica ready: set maxUnavailable to 1 or more, or add replicas."
        if allows_none
        else f"The node dies whatever the budget says. Let it allow the {counted(len(drill.reclaimed), 'pod')} "
        f"reclaimed here to go at once, or keep spare capacity, so that replacements beat {seconds(blocked_s)}.",
        evidence=[(tried.t, f"eviction answered {tried.status}") for tried in refusals[:1] + refusals[1:][-1:]],
        setting="pdb",
    )


def builtin_handler_failed(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis | None:
    in_its_turn = pod.deleting and (drill.is_node_shutdown or any(tried.status == 0 for tried in pod.evictions))
    if drill.scenario.handler != "builtin" or in_its_turn:
        return None
    window_s = pod.death - pod.notice.t
    due_s = drill.eviction_delay_s + HANDLER_REACTS_WITHIN_S
    if not pod.deleting and window_s <= drill.eviction_delay_s + HANDLER_REACTS_WITHIN_S / 2:
        return Diagnosis(
            "notice-missed",
            f"The {seconds(window_s)} window was over before {pod.name} was evicted.",
            f"The eviction delay is {seconds(drill.eviction_delay_s)}: the handler must act well within the window.",
        )
    if pod.deleting:
        tried_at = min([pod.deleting.t, *(tried.t for tried in pod.evictions if tried.status == 429)])
        if not is_large_share(tried_at - pod.notice.t - due_s, window_s):
            return None
    answers = listed([f"{tried.status} {tried.message}".strip() for tried in pod.evictions[-1:]])
    return Diagnosis(
        "harness-trouble",
        f"The built-in handler did not evict {pod.name} in time" + (f" (last answer: {answers})." if answers else "."),
        "This is not the service's fault. Run the drill again.",
    )


def notice_missed(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis | None:
    if pod.deleting:
        return None
    reads = [read for read in drill.evidence.on_node(ev.MetadataRead, pod.node) if pod.notice.t <= read.t <= pod.death]
    noticed = next((read for read in reads if read.noticed), None)
    answers = Counter(f"{read.method} {read.path} answered {read.status}" for read in reads)
    seen = listed([f"{answer} ({counted(count, 'time')})" for answer, count in answers.most_common()])
    if noticed:
        what = f"The notice was read after {seconds(noticed.t - pod.notice.t)}"
        fix = "Make the handler drain the node as soon as it reads the notice; check its permissions and its own delay."
    elif reads:
        what = f"No read of the metadata got the notice: {seen}"
        refused = any(read.status in (400, 401, 403) for read in reads)
        fix = f"Send the {'token or header' if refused else 'request'} that {drill.cloud.name}'s notice needs."
    else:
        what = "Nothing read the node's metadata"
        fix = "Run a termination handler on every spot node, with tolerations for the node's taints."
    evidence: list[Sighting] = [(pod.notice.t, f"{pod.node} gets its notice")]
    evidence += [
        (read.t, f"{read.method} {read.path}: {read.status}") for read in ([noticed] if noticed else reads[:3])
    ]
    evidence += [(taint.t, f"{pod.node} is tainted {taint.key}") for taint in _taints(drill, pod)[:1]]
    window = seconds(pod.death - pod.notice.t)
    return Diagnosis("notice-missed", f"Nothing evicted {pod.name} in {window}. {what}.", fix, evidence=evidence)


def _taints(drill: ObservedDrill, pod: ReclaimedPod) -> list[ev.Taint]:
    return [taint for taint in drill.evidence.on_node(ev.Taint, pod.node) if pod.notice.t <= taint.t <= pod.death]

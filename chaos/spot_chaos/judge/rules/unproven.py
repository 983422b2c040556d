"""Lost attempts that cannot be held against the service."""

from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.dropped import was_open_at_stop
from spot_chaos.judge.traffic import AT_ONCE_S

STRETCHED_S = 1.0
_PAUSES_WITHIN_S = 2.0
_PROBES_FAIL_OVER_S = 3.0


def is_unproven(drill: ObservedDrill, attempt: Attempt) -> bool:
    """Each of these causes makes the drill inconclusive by itself."""
    evidence, pod = drill.evidence, drill.traffic.reclaimed_pod_of(attempt)
    if drill.early_errors or attempt.end > evidence.trusted_until:
        return True
    if attempt.number < drill.scenario.retries and not evidence.whole(attempt.id[0]):
        return True  # a retry that saved it may be what is missing
    return pod is not None and pod.main.outcome == "unknown" and not pod.main.exit and attempt.end >= pod.death


def is_starved(drill: ObservedDrill, attempt: Attempt) -> bool:
    pod = drill.traffic.reclaimed_pod_of(attempt)
    if pod and attempt.end >= pod.death and pod.outcome == "killed-with-node":
        return False
    if pod and (drill.found_no_server(attempt) or attempt.was_never_read) and _routed_too_late(drill, pod, attempt):
        return True
    if (not pod or drill.found_no_server(attempt)) and _survivor_starved(drill, attempt):
        return True
    if attempt.error in ("timeout", "connect-timeout", "slow"):
        if pod and attempt.end >= pod.main.alive_until and attempt.error != "slow":
            return False
        busy = drill.machine.saturated(attempt.start, attempt.end)
        return busy or drill.machine.client_stalls.explain(attempt.start, attempt.end)
    # The races of a closing server last an instant, which a wait for the CPU stretches.
    if attempt.idempotent and attempt.met_a_closing_connection:
        came_too_late = attempt.unread or (pod and attempt.start >= pod.signal_at and not drill.exited_under_work(pod))
        stalled_s = drill.machine.client_stalls.within(attempt.start, attempt.end)
        stretched_s = (STRETCHED_S if came_too_late else AT_ONCE_S) + stalled_s
        return attempt.seconds <= stretched_s and drill.machine.contended(attempt.start, attempt.end)
    return bool(pod and met_tomcats_race(attempt, pod) and drill.machine.contended(attempt.start, attempt.end))


def met_tomcats_race(attempt: Attempt, pod: ReclaimedPod) -> bool:
    """Tomcat stops reading a request when its connector pauses, and then finds no Host header in it."""
    is_bad_request = attempt.error == "status" and attempt.status == 400 and attempt.reused
    return is_bad_request and pod.signal_at <= attempt.end <= pod.signal_at + _PAUSES_WITHIN_S


def _survivor_starved(drill: ObservedDrill, attempt: Attempt) -> bool:
    """A pod that missed its probes while no CPU was to spare took its capacity with it."""
    return any(
        since <= attempt.end
        and attempt.start <= until + drill.routing.lag_s + 2 * SETTLES_WITHIN_S
        and drill.machine.saturated(since - _PROBES_FAIL_OVER_S, since)
        for since, until in drill.availability.lapses
    )


def _routed_too_late(drill: ObservedDrill, pod: ReclaimedPod, attempt: Attempt) -> bool:
    """The drill's own routing took longer than the lag that it was meant to imitate."""
    if not pod.deleting or drill.is_node_shutdown or drill.traffic.attribution not in ("ports", "connections"):
        return False
    # The lag counts from when the kubelet began on the pod, which a busy kubelet does well after the deletion.
    hook_s, signal = pod.main.container.prestop_s, pod.main.signal
    began_at = max(pod.deleting.t, signal.t - hook_s) if signal and hook_s is not None else pod.deleting.t
    due_at = began_at + drill.routing.lag_s
    on_time = attempt.start <= due_at + (AT_ONCE_S if drill.machine.contended(began_at, due_at) else SETTLES_WITHIN_S)
    was_taken_on = was_open_at_stop(attempt, pod) and not attempt.was_never_read
    if on_time or was_taken_on or drill.routing.outage_at(attempt.start):
        return False
    if drill.scenario.through and not attempt.was_not_accepted:  # the hop may be the one that is late
        return drill.routing.moved_off_at(pod.name, pod.leaving_at) > due_at + SETTLES_WITHIN_S
    stays_ready = pod.name in drill.routing.ready_at(pod.main.alive_until)
    return not stays_ready or drill.machine.stalls.within(pod.deleting.t, attempt.start) > 0

"""Lost attempts that cannot be held against the service."""

from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.exits import was_open_at_stop


def is_unproven(drill: ObservedDrill, attempt: Attempt) -> bool:
    """Each of these causes makes the drill inconclusive by itself."""
    evidence, pod = drill.evidence, drill.traffic.reclaimed_pod_of(attempt)
    if drill.early_errors or attempt.end > evidence.trusted_until:
        return True
    if attempt.number < drill.scenario.retries and not evidence.whole(attempt.id[0]):
        return True  # a retry that saved it may be what is missing
    if attempt.idempotent and attempt.met_a_closing_connection and not evidence.cluster_whole:
        return not (pod and pod.main.signal)  # so may the signal that would make it resendable
    return pod is not None and pod.main.outcome == "unknown" and not pod.main.exit and attempt.end >= pod.death


def is_starved(drill: ObservedDrill, attempt: Attempt) -> bool:
    pod = drill.traffic.reclaimed_pod_of(attempt)
    if pod and attempt.end >= pod.death and pod.outcome == "killed-with-node":
        return False
    if pod and attempt.was_not_accepted and _routed_too_late(drill, pod, attempt):
        return True
    if attempt.error in ("timeout", "connect-timeout"):
        if pod and attempt.end >= pod.main.alive_until:
            return False
        # Busy CPUs are normal, so they excuse only a slow answer from a pod that nothing was being done to.
        undisturbed = not pod or attempt.end < pod.leaving_at
        busy = undisturbed and drill.machine.saturated(attempt.start, attempt.end)
        return busy or drill.machine.client_stalls.explain(attempt.start, attempt.end)
    if pod and attempt.idempotent and attempt.met_a_closing_connection:
        # A stalled client notes the start before the signal, and sends after it.
        return 0 < pod.signal_at - attempt.start <= drill.machine.client_stalls.within(attempt.start, pod.signal_at)
    return False


def _routed_too_late(drill: ObservedDrill, pod: ReclaimedPod, attempt: Attempt) -> bool:
    """The drill's own routing took longer than the lag that it was meant to imitate."""
    if not pod.deleting or drill.traffic.attribution not in ("ports", "connections"):
        return False
    # The lag counts from when the kubelet began on the pod, which a busy kubelet does well after the deletion.
    hook_s, signal = pod.main.container.prestop_s, pod.main.signal
    began_at = max(pod.deleting.t, signal.t - hook_s) if signal and hook_s is not None else pod.deleting.t
    on_time = attempt.start <= began_at + drill.routing.lag_s + SETTLES_WITHIN_S
    if on_time or was_open_at_stop(attempt, pod) or drill.routing.outage_at(attempt.start):
        return False
    stays_ready = pod.name in drill.routing.ready_at(pod.main.alive_until)
    return not stays_ready or drill.machine.stalls.within(pod.deleting.t, attempt.start) > 0

"""Lost attempts that cannot be held against the service."""

from spot_chaos.judge.case import Case
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.lives import Life
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.exits import was_open_at_stop


def unproven(case: Case, attempt: Attempt) -> bool:
    """Each of these causes makes the drill inconclusive by itself."""
    evidence, life = case.evidence, case.traffic.life_of(attempt)
    if case.early_errors or attempt.end > evidence.trusted_until:
        return True
    if attempt.number < case.scenario.retries and not evidence.whole(attempt.id[0]):
        return True  # a retry that saved it may be what is missing
    if attempt.idempotent and attempt.met_a_closing_connection and not evidence.cluster_whole:
        return not (life and life.main.signal)  # so may the signal that would make it resendable
    return life is not None and life.main.outcome == "unknown" and not life.main.exit and attempt.end >= life.death


def starved(case: Case, attempt: Attempt) -> bool:
    life = case.traffic.life_of(attempt)
    if life and attempt.end >= life.death and life.outcome == "killed-with-node":
        return False
    if life and attempt.was_not_accepted and _routed_too_late(case, life, attempt):
        return True
    if attempt.error in ("timeout", "connect-timeout"):
        if life and attempt.end >= life.main.alive_until:
            return False
        # Busy CPUs are normal, so they excuse only a slow answer from a pod that nothing was being done to.
        undisturbed = not life or attempt.end < life.leaving_at
        busy = undisturbed and case.machine.saturated(attempt.start, attempt.end)
        return busy or case.machine.client_stalls.explain(attempt.start, attempt.end)
    if life and attempt.idempotent and attempt.met_a_closing_connection:
        # A stalled client notes the start before the signal, and sends after it.
        return 0 < life.signal_at - attempt.start <= case.machine.client_stalls.within(attempt.start, life.signal_at)
    return False


def _routed_too_late(case: Case, life: Life, attempt: Attempt) -> bool:
    """The drill's own routing took longer than the lag that it was meant to imitate."""
    if not life.deleting or case.traffic.attribution not in ("ports", "connections"):
        return False
    # The lag counts from when the kubelet began on the pod, which a busy kubelet does well after the deletion.
    hook_s, signal = life.main.container.prestop_s, life.main.signal
    began_at = max(life.deleting.t, signal.t - hook_s) if signal and hook_s is not None else life.deleting.t
    on_time = attempt.start <= began_at + case.routing.lag_s + SETTLES_WITHIN_S
    if on_time or was_open_at_stop(attempt, life) or case.routing.outage_at(attempt.start):
        return False
    stays_ready = life.name in case.routing.ready_at(life.main.alive_until)
    return not stays_ready or case.machine.stalls.within(life.deleting.t, attempt.start) > 0

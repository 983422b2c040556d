"""A proxy or a caller that goes on sending to a pod that has left."""

from spot_chaos._util.phrases import counted
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.diagnosis import QUIETER_MACHINE, Diagnosis, errors_of, seconds, story

STALE_AFTER_S = 2.0
STARVED_WITHIN_S = 5.0


def stale_upstream(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    """Without a loss it is a warning: the hop's own retries made up for it this time."""
    moved_at = drill.routing.moved_off_at(pod.name, pod.leaving_at)
    last_at = drill.evidence.connections.latest.get(pod.name, 0)
    if not drill.scenario.through or last_at <= moved_at + STALE_AFTER_S or drill.routing.outage_at(last_at):
        return None
    claims = [each for each in lost if each.end >= pod.stop_at]
    summary = (
        f"{drill.scenario.through} still opened connections to {pod.name} {seconds(last_at - moved_at)} after it had "
        "left its Service"
    )
    summary += f", and {counted(len(claims), 'request')} failed ({errors_of(claims)})." if claims else "."
    if claims and last_at < moved_at + STARVED_WITHIN_S and drill.machine.saturated(moved_at, last_at):
        return Diagnosis("starved-machine", f"No CPU was to spare, and {summary}", QUIETER_MACHINE, claims=claims)
    return Diagnosis(
        "stale-upstream",
        summary,
        "Have it send to the Service's ClusterIP, or look the name up again every few seconds and let preStop outlast "
        "that. In nginx, that takes `resolver ... valid=2s` and a variable in `proxy_pass`.",
        claims=claims,
        evidence=[(last_at, f"the last connection to {pod.name}"), *story(pod, pod.main)],
    )

"""One cause for each container that broke the rules, and what else is wrong with a pod's own shutdown."""

from collections.abc import Iterator
from dataclasses import replace

from spot_chaos._util.phrases import counted
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import KILLS
from spot_chaos.judge.rules import exits
from spot_chaos.judge.rules.diagnosis import QUIETER_MACHINE, Diagnosis, seconds, story, who
from spot_chaos.judge.rules.dropped import cut_off, dropped
from spot_chaos.judge.rules.kills import explain_kill
from spot_chaos.judge.rules.open_work import left_work_open, stream_holds_drain
from spot_chaos.judge.rules.unproven import is_starved, is_unproven

OUT_OF_TIME = ("grace-overrun", "window-overrun", "drain-gave-up", "failed-fast")
_LOGGED_WITHIN_S = 0.05


def container_faults(drill: ObservedDrill, pod: ReclaimedPod) -> Iterator[Diagnosis]:
    for ending in (pod.main, *pod.sidecars):
        if not ending.is_main and ending.outcome == pod.main.outcome == "killed-with-node":
            continue
        breach = _breach(drill, pod, ending)
        # A waiver covers what its kind claims, so a fault that loses no request must claim none.
        harmless = not breach or breach.kind == "lost-marker" or (breach.kind == "bad-exit" and ending.marker)
        lesser = _lesser_fault(drill, pod, ending) if harmless else None
        cause = lesser if harmless else breach
        if cause and (cause is breach or cause.kind != "bad-exit"):
            cause.claims += cut_off(drill, pod, ending)
        for found in filter(None, (breach, lesser)):
            found.evidence += story(pod, ending)
            yield _unless_starved(drill, pod, ending, found)


def _breach(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    at = ending.broke_rules_at
    if at is None or at > drill.evidence.trusted_until:
        return None
    explain = explain_kill if ending.outcome in KILLS else exits.explain_exit
    return replace(explain(drill, pod, ending), breach=True)


def _lesser_fault(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    """What fails the drill through the requests that it loses, or because neither they nor a marker show a drain."""
    if ending.outcome == "failed-fast":
        return exits.failed_fast(drill, pod, ending)
    if not ending.is_main:
        return exits.bad_exit(pod, ending) if ending.outcome == "drained" and not ending.exited_cleanly else None
    lost = dropped(drill, pod)
    jobs_lost = drill.jobs and drill.jobs.lost.get(pod.name) and drill.evidence.logs_whole
    if not ending.exit or not (lost or (jobs_lost and not ending.marker and not ending.needs_marker)):
        return None
    marker = ending.marker
    still_open = [each for each in lost if marker and each.start < marker.t <= each.end + _LOGGED_WITHIN_S]
    if not still_open:
        proven = any(not (is_unproven(drill, each) or is_starved(drill, each)) for each in lost)
        never_drained = ending.log_whole and not marker and (not lost or (proven and not drill.drain_is_proven(pod)))
        return replace(left_work_open(drill, pod), breach=never_drained)
    return stream_holds_drain(drill, pod, ending) or Diagnosis(
        "false-marker",
        f"{pod.name} logged its marker with {counted(len(still_open), 'request')} still open, and lost them.",
        "Wait for every open request, and log the marker only if that wait succeeds.",
        setting="workload",
    )


def _unless_starved(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending, found: Diagnosis) -> Diagnosis:
    since = pod.notice.t if ending.outcome == "killed-with-node" else pod.leaving_at
    until = ending.broke_rules_at or ending.alive_until
    if found.kind not in OUT_OF_TIME or not drill.machine.stalls.explain(since, until):
        return found
    return replace(
        found,
        kind="starved-machine",
        summary=f"{who(pod, ending)} ran out of time, but the machine stalled for "
        f"{seconds(drill.machine.stalls.within(since, until))} of those {seconds(until - since)}.",
        fix=QUIETER_MACHINE,
        setting=None,
    )

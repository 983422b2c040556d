"""What was wrong with a container that exited by itself."""

from spot_chaos.judge import lines
from spot_chaos.judge.endings import SIGKILL_CODE, Ending
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.advice import grace_advice, retry_advice, waited_s
from spot_chaos.judge.rules.diagnosis import Diagnosis, quoted, seconds, who
from spot_chaos.judge.rules.dropped import A_WAIT_S, SAME_MOMENT_S, dropped
from spot_chaos.judge.rules.open_work import gave_up, held_by_clients, keep_alive_holds_drain, left_work_open


def explain_exit(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    if ending.failure:
        after_s = max(0, ending.failure.t - pod.stop_at)
        if after_s < A_WAIT_S and ending.is_main and dropped(drill, pod):  # the line only says that it never waited
            return left_work_open(drill, pod)
        return held_by_clients(drill, pod, ending) or gave_up(drill, pod, ending, after_s)
    if ending.fail_fast and (ending.exited_cleanly or not ending.exit):
        return failed_fast(drill, pod, ending)
    unprompted = not ending.signal and (not pod.deleting or ending.alive_until < pod.deleting.t)
    if not ending.exited_cleanly and not unprompted and (held := keep_alive_holds_drain(drill, pod, ending)):
        return held
    if ending.marker or (unprompted and not ending.exited_cleanly):
        return bad_exit(pod, ending)
    left_jobs = drill.jobs and drill.jobs.left_open_by(pod.name)
    if ending.is_main and (dropped(drill, pod) or left_jobs):
        return left_work_open(drill, pod)
    return _lost_marker(pod, ending) if ending.exited_cleanly else bad_exit(pod, ending)


def failed_fast(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    at = ending.fail_fast.t if ending.fail_fast else ending.alive_until
    after_s = max(0, at - pod.stop_at)
    return Diagnosis(
        "failed-fast",
        f"{who(pod, ending)} ran out of time after {seconds(after_s)}, and turned its open requests away.",
        f"That passes only where clients retry. {retry_advice(drill)} To finish the drain instead, raise the service's "
        f"own deadline. {grace_advice(drill, pod, ending, after_s)}",
        claims=[each for each in drill.losses_on(pod) if each.error == "status" and each.end >= at - SAME_MOMENT_S],
        setting="workload",
    )


def bad_exit(pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    code = ending.exit.code if ending.exit else None
    clean = f"0 or {128 + ending.signal.signal}" if ending.signal else "0"
    when = f"{seconds(waited_s(pod, ending))} after its stop signal" if ending.signal else "before any stop signal"
    return Diagnosis(
        "bad-exit",
        f"{who(pod, ending)} exited with {code}, {when}.",
        "That is a SIGKILL before the end of grace, with no OOMKilled seen. Check its memory limit all the same."
        if code == SIGKILL_CODE
        else f"Its last log lines should show why. A clean shutdown exits with {clean}.",
        setting="command",
    )


def _lost_marker(pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    wanted = " or ".join(quoted(str(marker)) for marker in ending.own_markers or lines.DEFAULT_MARKERS)
    return Diagnosis(
        "lost-marker",
        f"{who(pod, ending)} exited cleanly and in time, and dropped no open request, but never logged {wanted}.",
        "If it should have logged this line, check that draining is on, and stop the logger last. If it logs another "
        "after its drain, name that with --marker; if none, use --no-marker.",
        setting="workload",
    )

"""What was wrong with a container that exited by itself."""

from statistics import median

from spot_chaos._util.phrases import counted
from spot_chaos.judge import lines
from spot_chaos.judge.endings import SIGKILL_CODE, Ending
from spot_chaos.judge.ledger import UNANSWERED, Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.advice import grace_advice, retry_advice, waited_s
from spot_chaos.judge.rules.diagnosis import Diagnosis, quoted, seconds, who

A_WAIT_S = 1.0  # a process that drops its requests sooner than this did not wait for them
SAME_MOMENT_S = 0.25
_ACCEPT_QUEUE_S = 0.1


def was_open_at_stop(attempt: Attempt, pod: ReclaimedPod) -> bool:
    """Whether the process had taken the request on, as against turning it away while it stopped."""
    if attempt.end < pod.stop_at - (SAME_MOMENT_S if pod.stop_at < pod.signal_at else 0):
        return False
    match attempt.error:
        case "cut":
            return True
        case "closed":
            return attempt.start < pod.stop_at - (0 if attempt.reused else _ACCEPT_QUEUE_S)
        case "status":
            return attempt.start < pod.stop_at - SAME_MOMENT_S
        case "timeout":
            return attempt.start < pod.main.alive_until <= attempt.end
    return False


def dropped(drill: ObservedDrill, pod: ReclaimedPod) -> list[Attempt]:
    return [attempt for attempt in drill.losses_on(pod) if was_open_at_stop(attempt, pod)]


def cut_off(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> list[Attempt]:
    """The losses that come of the way in which this container ended."""
    end = ending.alive_until - SAME_MOMENT_S
    if ending.outcome == "killed-with-node" or not pod.deleting or ending.alive_until < pod.deleting.t:
        return [each for each in drill.losses_on(pod) if each.end >= end or was_open_at_stop(each, pod)]

    def comes_of_it(attempt: Attempt) -> bool:
        hung = attempt.error == "timeout" and attempt.end >= pod.stop_at
        at_the_end = attempt.error in UNANSWERED and attempt.end >= end
        return at_the_end or (ending.is_main and (hung or was_open_at_stop(attempt, pod)))

    return list(filter(comes_of_it, drill.losses_on(pod)))


def explain_exit(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    if ending.failure:
        after_s = max(0, ending.failure.t - pod.stop_at)
        return stream_holds_drain(drill, pod, ending) or _gave_up(drill, pod, ending, after_s)
    if ending.fail_fast and (ending.exited_cleanly or not ending.exit):
        return failed_fast(drill, pod, ending)
    unprompted = not ending.signal and (not pod.deleting or ending.alive_until < pod.deleting.t)
    if ending.marker or (unprompted and not ending.exited_cleanly):
        return bad_exit(pod, ending)
    jobs_lost = drill.jobs and ending.is_main and drill.jobs.lost.get(pod.name)
    if ending.is_main and (dropped(drill, pod) or jobs_lost):
        return left_work_open(drill, pod)
    return _lost_marker(pod, ending) if ending.exited_cleanly else bad_exit(pod, ending)


def left_work_open(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis:
    main, attempts = pod.main, dropped(drill, pod)
    # A process can linger after it has dropped its connections, and a client can time out long after the exit.
    dropped_at = min(median(each.end for each in attempts), main.alive_until) if attempts else main.alive_until
    after_s = max(0, dropped_at - pod.stop_at)
    if after_s >= A_WAIT_S:
        return stream_holds_drain(drill, pod, main) or _gave_up(drill, pod, main, after_s)
    work = counted(len(attempts), "open request") if attempts else "its open jobs"
    when = f"{seconds(after_s)} after its stop signal" if pod.signal_at <= main.alive_until else "as it exited"
    signal = f"signal {main.signal.signal}" if main.signal else "its stop signal"
    return Diagnosis(
        "no-drain",
        f"{pod.name} dropped {work} {when}, without waiting.",
        f"Make the service drain on {signal} (in Spring Boot, server.shutdown=graceful), or set the image's STOPSIGNAL "
        "to the signal that it drains on.",
        setting="command",
    )


def _gave_up(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending, after_s: float) -> Diagnosis:
    still_open = len(dropped(drill, pod)) if ending.is_main else 0
    slowest_s = drill.traffic.slowest_ok_s
    seen = f": it logged {quoted(ending.failure.text)}" if ending.failure else ""
    return Diagnosis(
        "drain-gave-up",
        f"{who(pod, ending)} gave up its drain after {seconds(after_s)}, with "
        f"{counted(still_open, 'request') if still_open else 'work'} still open{seen}.",
        f"Raise the service's own wait above {seconds(max(after_s, slowest_s))}"
        + (", which its slowest answer took" if slowest_s > after_s else "; `spot-chaos measure` finds how far")
        + ". When the wait runs out, answer what is open with 503. "
        + grace_advice(drill, pod, ending, max(after_s, slowest_s)),
        setting="workload",
    )


def stream_holds_drain(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    end = ending.failure.t if ending.failure else ending.alive_until
    held_s = end - pod.stop_at
    to_the_end = [each for each in dropped(drill, pod) if each.end >= end - A_WAIT_S]
    streams = [each for each in to_the_end if each.streaming and each.start <= pod.stop_at]
    others = [each for each in to_the_end if not each.streaming]
    if not ending.is_main or not streams or others or held_s < A_WAIT_S:
        return None
    return Diagnosis(
        "stream-holds-drain",
        f"{counted(len(streams), 'endless response')} held the drain of {pod.name} for all of its {seconds(held_s)}.",
        "End streams when the drain starts, so that their clients reconnect elsewhere. No wait is long enough.",
        setting="workload",
    )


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
        "If it logs another line after its drain, name that with --marker; if none, use --no-marker. If it should have "
        "logged this one, check that draining is on, and stop the logger last: a JVM's hooks all run at once.",
        setting="workload",
    )

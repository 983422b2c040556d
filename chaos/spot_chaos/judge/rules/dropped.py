"""Which lost attempts a stopping pod had taken on, as against turning them away."""

from spot_chaos.judge.endings import Ending
from spot_chaos.judge.ledger import UNANSWERED, Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod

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
        case "status" | "reported":
            return attempt.start < pod.stop_at - SAME_MOMENT_S
        case "timeout":
            return attempt.start < pod.main.alive_until <= attempt.end
    return False


def dropped(drill: ObservedDrill, pod: ReclaimedPod) -> list[Attempt]:
    """A quick error may be for a request that came just after the signal, unless most open requests ended so."""
    lost = drill.losses_on(pod)
    errors = sum(each.error == "status" and each.start < pod.signal_at <= each.end for each in lost)
    most = errors > max(len(drill.open_work[pod.name].finished_after_s), 2)
    return [
        each
        for each in lost
        if was_open_at_stop(each, pod) or (most and each.error == "status" and each.start < pod.signal_at <= each.end)
    ]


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

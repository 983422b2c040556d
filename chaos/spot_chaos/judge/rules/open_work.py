"""Why a pod did not finish the work that it had open."""

import math
from statistics import median

from spot_chaos._util.phrases import counted
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.advice import grace_advice, sleep_advice
from spot_chaos.judge.rules.diagnosis import Diagnosis, errors_of, quoted, seconds, who
from spot_chaos.judge.rules.dropped import A_WAIT_S, dropped
from spot_chaos.judge.rules.unproven import is_starved

STILL_SERVING_S = 1.0


def left_work_open(drill: ObservedDrill, pod: ReclaimedPod) -> Diagnosis:
    main, attempts = pod.main, dropped(drill, pod)
    # A process can linger after it has dropped its connections, and a client can time out long after the exit.
    dropped_at = min(median(each.end for each in attempts), main.alive_until) if attempts else main.alive_until
    after_s = max(0, dropped_at - pod.stop_at)
    if found := _work_cancelled(drill, pod, attempts) or _backlog_dropped(drill, pod, attempts):
        return found
    if after_s >= A_WAIT_S:
        return held_by_clients(drill, pod, main) or gave_up(drill, pod, main, after_s)
    work = counted(len(attempts), "open request") if attempts else "its open jobs"
    when = f"{seconds(after_s)} after its stop signal" if pod.signal_at <= main.alive_until else "as it exited"
    signal = f"signal {main.signal.signal}" if main.signal else "its stop signal"
    return Diagnosis(
        "no-drain",
        f"{pod.name} dropped {work} {when}, without waiting.",
        f"Make the service drain on {signal}, or set the image's STOPSIGNAL to the signal that it drains on.",
        setting="command",
    )


def _work_cancelled(drill: ObservedDrill, pod: ReclaimedPod, attempts: list[Attempt]) -> Diagnosis | None:
    errors = [each for each in attempts if each.error == "status"]
    if drill.scenario.through:  # a hop turns each dropped request into an error of its own
        return None
    if 2 * len(errors) <= len(attempts) or errors[0].end - pod.stop_at >= A_WAIT_S:
        return None
    return Diagnosis(
        "work-cancelled",
        f"{pod.name} answered {counted(len(errors), 'request')} that it had open at its stop signal with an error "
        f"({errors_of(errors)}): something that they need was stopped under them.",
        "Stop the server first, and wait for its requests. Only then cancel contexts and close pools.",
        claims=[each for each in drill.losses_on(pod) if each.error == "status" and each.end >= pod.stop_at],
        setting="workload",
    )


def _backlog_dropped(drill: ObservedDrill, pod: ReclaimedPod, attempts: list[Attempt]) -> Diagnosis | None:
    never_read = attempts and all(each.was_never_read for each in attempts)
    if not (never_read and drill.open_work[pod.name].finished_after_s):
        return None
    queue_s = drill.traffic.slowest_ok_s
    return Diagnosis(
        "backlog-dropped",
        f"{pod.name} finished the requests that it had accepted, and reset {counted(len(attempts), 'connection')} "
        "still waiting in its listen queue.",
        f"Run more workers, or let preStop outlast the queue, where a request took up to {seconds(queue_s)}: "
        f"{sleep_advice(drill, drill.routing.lag_s + queue_s + 2)}, with grace to match.",
        setting="prestop",
    )


def gave_up(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending, after_s: float) -> Diagnosis:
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


def held_by_clients(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    """A drain that no wait would have seen to its end."""
    return keep_alive_holds_drain(drill, pod, ending) or stream_holds_drain(drill, pod, ending)


def served_until(drill: ObservedDrill, pod: ReclaimedPod, end: float) -> bool:
    """Whether it still took new requests, and answered them, a while after its stop signal and just before `end`."""
    lately_s = STILL_SERVING_S + 2 * min(drill.traffic.slowest_ok_s, (end - pod.signal_at) / 4)
    since = max(pod.signal_at + STILL_SERVING_S, end - lately_s)
    if not drill.traffic.ties_requests:  # then only those that its end cut show whose they were
        return any(each.reused and since <= each.start and each.pod == pod.name for each in drill.traffic.bad)
    return bool(drill.traffic.reached({pod.name}, lambda start, answered: since <= start and answered < end - 0.1))


def keep_alive_holds_drain(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    end = ending.failure.t if ending.failure else ending.alive_until
    still_routed = drill.routing.outage_at(end) or pod.name in drill.routing.ready_at(end)
    older_work = any(each.start < pod.stop_at and not is_starved(drill, each) for each in dropped(drill, pod))
    if not ending.is_main or still_routed or older_work or not served_until(drill, pod, end):
        return None
    return Diagnosis(
        "keep-alive-holds-drain",
        f"{pod.name} went on taking new requests on kept-alive connections for all of the "
        f"{seconds(end - pod.stop_at)} after its stop signal.",
        "From the stop signal on, send `Connection: close` with each answer, and exit when the last is sent. "
        "Busy clients never leave by themselves, so no grace is long enough.",
        setting="workload",
    )


def _some_streams_end(drill: ObservedDrill) -> bool:
    """By themselves, and not because their pod was stopping."""
    stopping = {pod.name: pod.leaving_at for pod in drill.reclaimed}
    return any(
        end < stopping.get(drill.traffic.pod_of(port, opened) or "", math.inf)
        for _, end, port, opened in drill.evidence.ledger.ended_streams
    )


def stream_holds_drain(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    end = ending.failure.t if ending.failure else ending.alive_until
    held_s = end - pod.stop_at
    to_the_end = [each for each in dropped(drill, pod) if each.end >= end - A_WAIT_S]
    streams = [each for each in to_the_end if each.streaming and each.start <= pod.stop_at]
    others = [each for each in to_the_end if not each.streaming]
    if not ending.is_main or not streams or others or held_s < A_WAIT_S or _some_streams_end(drill):
        return None
    return Diagnosis(
        "stream-holds-drain",
        f"{counted(len(streams), 'stream')} held the drain of {pod.name} for all of its {seconds(held_s)}, and none "
        "was ever seen to end.",
        "If they are endless, end them when the drain starts, so that their clients reconnect elsewhere: no wait is "
        "long enough. If they do end, later than this drill could see, the grace must outlast the longest.",
        setting="workload",
    )

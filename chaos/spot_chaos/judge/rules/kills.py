"""Why a container was killed."""

from pathlib import PurePosixPath

from spot_chaos.history.facts import SHELLS
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules import evictions
from spot_chaos.judge.rules.advice import grace_advice, hook_s, waited_s
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, who
from spot_chaos.judge.rules.exits import stream_holds_drain

# These wait for signals instead of handling them, and pass them on.
INITS = ("tini", "tini-static", "dumb-init", "catatonit", "docker-init", "s6-svscan")
STILL_SERVING_S = 1.0


def explain_kill(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    if ending.outcome == "oom-killed":
        return _out_of_memory(pod, ending)
    if ending.outcome == "killed-with-node":
        late = evictions.no_warning(drill, pod) or evictions.eviction_blocked(drill, pod)
        late = late or _signal_swallowed(drill, pod, ending) or evictions.builtin_handler_failed(drill, pod)
        late = late or evictions.notice_missed(drill, pod)
        if late:
            return late
    return (
        _signal_swallowed(drill, pod, ending) or stream_holds_drain(drill, pod, ending) or _overrun(drill, pod, ending)
    )


def _out_of_memory(pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    when = f"{seconds(waited_s(pod, ending))} after its stop signal" if ending.signal else "before its stop signal"
    limit = ending.container.memory_limit
    return Diagnosis(
        "oom-killed",
        f"{who(pod, ending)} ran out of memory {when}.",
        f"It lacks memory, not time. {f'Raise its limit of {limit}' if limit else 'Request more memory for it'}, "
        "or flush in smaller batches.",
        setting="memory",
    )


def _signal_swallowed(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    if ending.reacted or (not ending.signal and pod.signal_at > ending.alive_until):
        return None
    process, command = ending.process, ending.container.command
    name = process.name if process else PurePosixPath(command[0]).name if command else ""
    is_shell = name in (*SHELLS, "busybox") or name.endswith(".sh")
    deaf = process and ending.signal and ending.signal.signal not in process.catches and name not in INITS
    if not deaf and not (is_shell and ending.is_main and _served_to_the_end(drill, pod)):
        return None
    signal = f"signal {ending.signal.signal}" if ending.signal else "the stop signal"
    cause = f"is a shell ({name}), which does not pass on" if is_shell else f"({name}) has no handler for"
    return Diagnosis(
        "signal-swallowed",
        f"{who(pod, ending)} never began to stop, and was killed after {seconds(waited_s(pod, ending))}: "
        f"its PID 1 {cause} {signal}.",
        "Start the service with `exec`, or use the exec form of the command, so that it is PID 1."
        if is_shell
        else f"Handle {signal} and drain on it: PID 1 gets only the signals that it handles.",
        setting="command",
    )


def _served_to_the_end(drill: ObservedDrill, pod: ReclaimedPod) -> bool:
    end = pod.main.alive_until
    since = max(pod.signal_at, end - 2 * STILL_SERVING_S) + STILL_SERVING_S
    return bool(drill.traffic.reached({pod.name}, lambda start, answered: since <= start and answered < end - 0.1))


def _overrun(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    drain_s = waited_s(pod, ending)
    capped = pod.deleting and drill.cloud.pod_grace_s is not None and pod.deleting.grace_s >= drill.cloud.pod_grace_s
    by_node = ending.outcome == "killed-with-node"
    if not ending.signal and pod.signal_at > ending.alive_until and by_node:
        doing = "still in its preStop hook" if ending.container.prestop else "still waiting for its stop signal"
    else:
        doing = "still running after its marker" if ending.marker else "still draining"
        doing += f", {seconds(drain_s)} after its stop signal and {seconds(hook_s(pod, ending))} of preStop,"
    if by_node:
        limit = f"its node died, {seconds(pod.death - pod.notice.t)} after the notice"
    elif pod.deleting:
        limit = f"{f'the grace that {drill.cloud.name} allows' if capped else 'its grace'} of "
        limit += f"{seconds(pod.deleting.grace_s)} ran out"
    else:
        limit = "the kubelet killed it"
    return Diagnosis(
        "window-overrun" if by_node or capped else "grace-overrun",
        f"{who(pod, ending)} was {doing} when {limit}.",
        f"{grace_advice(drill, pod, ending, drain_s)} The kill hid the real drain time: `spot-chaos tune` measures it.",
        setting="grace",
    )

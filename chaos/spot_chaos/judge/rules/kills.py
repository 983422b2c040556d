"""Why a container was killed."""

from pathlib import PurePosixPath

from spot_chaos.history.facts import SHELLS
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules import evictions
from spot_chaos.judge.rules.advice import grace_advice, hook_s, waited_s
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, who
from spot_chaos.judge.rules.dropped import dropped
from spot_chaos.judge.rules.open_work import held_by_clients, served_until

# These wait for signals instead of handling them, and pass them on.
INITS = ("tini", "tini-static", "dumb-init", "catatonit", "docker-init", "s6-svscan")


def explain_kill(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis:
    if ending.outcome == "oom-killed":
        return _out_of_memory(pod, ending)
    if ending.outcome == "killed-with-node":
        late = evictions.no_warning(drill, pod) or evictions.eviction_blocked(drill, pod)
        late = late or evictions.left_alone(drill, pod)
        late = late or _signal_swallowed(drill, pod, ending) or evictions.builtin_handler_failed(drill, pod)
        late = late or evictions.notice_missed(drill, pod)
        if late:
            return late
    return _signal_swallowed(drill, pod, ending) or held_by_clients(drill, pod, ending) or _overrun(drill, pod, ending)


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


def _is_shell(name: str) -> bool:
    return name in (*SHELLS, "busybox") or name.endswith(".sh")


def _signal_swallowed(drill: ObservedDrill, pod: ReclaimedPod, ending: Ending) -> Diagnosis | None:
    if ending.reacted or (not ending.signal and pod.signal_at > ending.alive_until):
        return None
    process, command = ending.process, ending.container.command
    name = process.name if process else PurePosixPath(command[0]).name if command else ""
    if process and name in INITS and len(process.programs) > 2:  # an init passes the signal to its child alone
        name = process.programs[1] if _is_shell(process.programs[1]) else name
    is_shell = _is_shell(name)
    deaf = process and ending.signal and ending.signal.signal not in process.catches and process.name not in INITS
    if not deaf and not (is_shell and ending.is_main and served_until(drill, pod, ending.alive_until)):
        return None
    signal = f"signal {ending.signal.signal}" if ending.signal else "the stop signal"
    cause = f"is a shell ({name}), which does not pass on" if is_shell else f"({name}) has no handler for"
    return Diagnosis(
        "signal-swallowed",
        f"{who(pod, ending)} never began to stop, and was killed after {seconds(waited_s(pod, ending))}: "
        f"its main process {cause} {signal}.",
        "Start the service with `exec`, or use the exec form of the command, so that it is PID 1."
        if is_shell
        else f"Handle {signal} and drain on it: PID 1 gets only the signals that it handles.",
        setting="command",
    )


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
    held = dropped(drill, pod) if ending.is_main else []
    needs_s = max(drain_s, drill.traffic.slowest_ok_s) if held else drain_s
    fix = (
        f"{grace_advice(drill, pod, ending, needs_s)} The kill hid the real drain time: `spot-chaos tune` measures it."
    )
    if ending.signal and ending.is_main and drill.traffic.ties_requests and not drill.losses_on(pod) and not drill.jobs:
        fix = (
            "It had answered every request, so something else kept the process alive, such as a timer, a pool or a "
            f"thread. Make it exit once it has drained. Only if that is work with an end: {fix}"
        )
    return Diagnosis(
        "window-overrun" if by_node or capped else "grace-overrun",
        f"{who(pod, ending)} was {doing} when {limit}.",
        fix,
        setting="grace",
    )

"""Why a container was killed."""

from pathlib import PurePosixPath

from spot_chaos.facts import SHELLS
from spot_chaos.judge.case import Case
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.lives import Life
from spot_chaos.judge.rules import evictions
from spot_chaos.judge.rules.advice import grace_advice, hook_s, waited_s
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, who
from spot_chaos.judge.rules.exits import stream_holds_drain

# These wait for signals instead of handling them, and pass them on.
INITS = ("tini", "tini-static", "dumb-init", "catatonit", "docker-init", "s6-svscan")
STILL_SERVING_S = 1.0


def explain_kill(case: Case, life: Life, ending: Ending) -> Diagnosis:
    if ending.outcome == "oom-killed":
        return _out_of_memory(life, ending)
    if ending.outcome == "killed-with-node":
        late = evictions.no_warning(case, life) or evictions.eviction_blocked(case, life)
        late = late or _signal_swallowed(case, life, ending) or evictions.builtin_handler_failed(case, life)
        late = late or evictions.notice_missed(case, life)
        if late:
            return late
    return (
        _signal_swallowed(case, life, ending) or stream_holds_drain(case, life, ending) or _overrun(case, life, ending)
    )


def _out_of_memory(life: Life, ending: Ending) -> Diagnosis:
    when = f"{seconds(waited_s(life, ending))} after its stop signal" if ending.signal else "before its stop signal"
    limit = ending.container.memory_limit
    return Diagnosis(
        "oom-killed",
        f"{who(life, ending)} ran out of memory {when}.",
        f"It lacks memory, not time. {f'Raise its limit of {limit}' if limit else 'Request more memory for it'}, "
        "or flush in smaller batches.",
        setting="memory",
    )


def _signal_swallowed(case: Case, life: Life, ending: Ending) -> Diagnosis | None:
    if ending.reacted or (not ending.signal and life.signal_at > ending.alive_until):
        return None
    process, command = ending.process, ending.container.command
    name = process.name if process else PurePosixPath(command[0]).name if command else ""
    is_shell = name in (*SHELLS, "busybox") or name.endswith(".sh")
    deaf = process and ending.signal and ending.signal.signal not in process.catches and name not in INITS
    if not deaf and not (is_shell and ending.is_main and _served_to_the_end(case, life)):
        return None
    signal = f"signal {ending.signal.signal}" if ending.signal else "the stop signal"
    cause = f"is a shell ({name}), which does not pass on" if is_shell else f"({name}) has no handler for"
    return Diagnosis(
        "signal-swallowed",
        f"{who(life, ending)} never began to stop, and was killed after {seconds(waited_s(life, ending))}: "
        f"its PID 1 {cause} {signal}.",
        "Start the service with `exec`, or use the exec form of the command, so that it is PID 1."
        if is_shell
        else f"Handle {signal} and drain on it: PID 1 gets only the signals that it handles.",
        setting="command",
    )


def _served_to_the_end(case: Case, life: Life) -> bool:
    end = life.main.alive_until
    since = max(life.signal_at, end - 2 * STILL_SERVING_S) + STILL_SERVING_S
    return bool(case.traffic.reached({life.name}, lambda start, answered: since <= start and answered < end - 0.1))


def _overrun(case: Case, life: Life, ending: Ending) -> Diagnosis:
    drain_s = waited_s(life, ending)
    capped = life.deleting and case.cloud.pod_grace_s is not None and life.deleting.grace_s >= case.cloud.pod_grace_s
    by_node = ending.outcome == "killed-with-node"
    if not ending.signal and life.signal_at > ending.alive_until and by_node:
        doing = "still in its preStop hook" if ending.container.prestop else "still waiting for its stop signal"
    else:
        doing = "still running after its marker" if ending.marker else "still draining"
        doing += f", {seconds(drain_s)} after its stop signal and {seconds(hook_s(life, ending))} of preStop,"
    if by_node:
        limit = f"its node died, {seconds(life.death - life.notice.t)} after the notice"
    elif life.deleting:
        limit = f"{f'the grace that {case.cloud.name} allows' if capped else 'its grace'} of "
        limit += f"{seconds(life.deleting.grace_s)} ran out"
    else:
        limit = "the kubelet killed it"
    return Diagnosis(
        "window-overrun" if by_node or capped else "grace-overrun",
        f"{who(life, ending)} was {doing} when {limit}.",
        f"{grace_advice(case, life, ending, drain_s)} The kill hid the real drain time: `spot-chaos tune` measures it.",
        setting="grace",
    )

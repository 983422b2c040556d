"""What happened to one pod, in order."""

from spot_chaos._util.text import seconds
from spot_chaos.judge.result import LogLine, Moment, Node, Pod, Result
from spot_chaos.report.summary import reclaimed_nodes

# Linux's numbers, whatever the host is.
_SIGNALS = {1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 9: "SIGKILL", 10: "SIGUSR1", 12: "SIGUSR2", 15: "SIGTERM"}


def signal_name(number: int | None) -> str:
    return "stop signal" if number is None else _SIGNALS.get(number, f"signal {number}")


def marker_name(pod: Pod) -> str:
    return "fail-fast marker" if pod.outcome == "failed-fast" else "marker"


def node_of(result: Result, pod: Pod) -> Node | None:
    return next((node for node in reclaimed_nodes(result) if node.name == pod.node), None)


def timeline(result: Result, pod: Pod) -> list[Moment]:
    node = node_of(result, pod)
    failure = next((line.at for line in pod.log if line.role == "failure"), None)
    steps = [
        (node.notice_at if node and not result.scenario.no_notice else None, f"notice on {pod.node}"),
        (pod.evicted_at if node else None, "eviction"),
        (pod.signal_at, signal_name(pod.stop_signal)),
        (failure, "failure line"),
        (pod.marker_at, marker_name(pod)),
        (pod.exit_at, _exit(pod, wanted_marker=pod.marker_required)),
        (node.killed_at, kill(node)) if node else (None, ""),
        (result.recovered_at, "the workload is whole again"),
    ]
    return sorted((Moment(at, text) for at, text in steps if at is not None), key=lambda moment: moment.at)


def kill(node: Node) -> str:
    if not node.killed_early or node.killed_at is None:
        return "node killed at its deadline"
    early = seconds(node.deadline_at - node.killed_at)
    return f"node killed {early} early: its pods had ended and routing had settled, so waiting would change nothing"


def last_lines(pod: Pod, count: int) -> list[LogLine]:
    """The end of the log, after the first few marker and failure lines that came before it."""
    return [line for line in pod.log[:-count] if line.role][:3] + pod.log[-count:]


def _exit(pod: Pod, *, wanted_marker: bool) -> str:
    text = f"exit {pod.exit_code}"
    if pod.outcome == "killed-at-grace":
        text = f"SIGKILL at the end of grace, {text}"
    elif pod.outcome == "oom-killed":
        text = f"killed for lack of memory, {text}"
    elif pod.margin_s is not None:
        text += f", {seconds(pod.margin_s)} to spare"
    return f"{text}, with no marker" if wanted_marker and pod.marker_at is None else text

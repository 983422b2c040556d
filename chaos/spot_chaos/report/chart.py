"""The geometry of the time axis. Each x and width is a percentage, so the chart stretches but its text does not."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from spot_chaos._util.text import offset, seconds
from spot_chaos.judge.result import Node, Pod, Result
from spot_chaos.report.summary import reclaimed_nodes, worst_first
from spot_chaos.report.timeline import kill, marker_name, node_of, signal_name

MOST_TICKS = 10
MOST_PAUSES = 30


class Mark(NamedTuple):
    """One thing to draw on the time axis: a line, a point, or a span if it has a width. `kind` is its CSS class."""

    kind: str
    x: float
    title: str
    width: float = 0.0


class Lane(NamedTuple):
    """One pod's row in the chart: its stages as spans, its limits as lines, and its marker and exit as points."""

    pod: Pod
    spans: list[Mark]
    rules: list[Mark]
    points: list[Mark]
    beyond: str  # a limit that lies past the end of the axis


class Axis(NamedTuple):
    """The stretch of time that the chart shows, in seconds from the first notice."""

    start: float
    end: float

    def x(self, at: float) -> float:
        return round(100 * (at - self.start) / (self.end - self.start), 2)

    def mark(self, kind: str, at: float, text: str) -> Mark:
        return Mark(kind, self.x(at), f"{offset(at)}: {text}")

    def span(self, kind: str, start: float, end: float, text: str) -> Mark:
        width = round(max(self.x(end) - self.x(start), 0.15), 2)
        return Mark(kind, self.x(start), f"{text}: {seconds(end - start)}", width)

    def ticks(self) -> list[Mark]:
        least = (self.end - self.start) / MOST_TICKS
        decade = 10 ** math.floor(math.log10(least))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
        times = (index * step for index in range(math.ceil(self.start / step), math.floor(self.end / step) + 1))
        return [Mark("tick", self.x(at), f"{at:g} s") for at in times]


def axis_for(result: Result) -> Axis:
    """It reaches a limit that nothing ran into only if that leaves a third of the width to what happened."""
    times = [0.0, result.recovered_at or 0.0, *(piece.at for piece in result.traffic)]
    times += [at for node in result.nodes for at in (node.notice_at, node.killed_at) if at is not None]
    for pod in result.pods:
        times += [at for at in (pod.evicted_at, pod.signal_at, pod.marker_at, pod.exit_at) if at is not None]
    start, end = min(times), max(*times, min(times) + 0.1)
    limits = [limit[0] for pod in result.pods if (limit := _first_limit(pod, node_of(result, pod)))]
    end = max([end, *(at for at in limits if at - start <= 3 * (end - start))])
    room = (end - start) * 0.02
    return Axis(start - room, end + room)


def lanes(result: Result, axis: Axis) -> list[Lane]:
    pods = sorted(worst_first(result.pods), key=lambda pod: (pod.outcome == "drained", pod.notice_at))
    return [_lane(pod, node_of(result, pod), axis) for pod in pods]


def outer_rules(result: Result, axis: Axis) -> list[Mark]:
    """The first notice, the last kill and the recovery. A line for each node would hide the requests."""
    rules = sorted(
        (rule for node in reclaimed_nodes(result) for rule in _node_rules(node, axis)), key=lambda rule: rule.x
    )
    whole = (
        [] if result.recovered_at is None else [axis.mark("whole", result.recovered_at, "the workload is whole again")]
    )
    return rules[:1] + [rule for rule in rules if rule.kind == "kill"][-1:] + whole


def _node_rules(node: Node, axis: Axis) -> Iterator[Mark]:
    yield axis.mark("notice", node.notice_at, f"notice on {node.name}")
    if node.killed_at is not None:
        yield axis.mark("kill", node.killed_at, kill(node))
    if (node.killed_early or node.killed_at is None) and node.deadline_at <= axis.end:
        yield axis.mark("deadline", node.deadline_at, "the node's deadline")


def _first_limit(pod: Pod, node: Node | None) -> tuple[float, str] | None:
    limits = [(pod.grace_ends_at, "grace ends"), (node.deadline_at if node else None, "deadline")]
    return min(((at, text) for at, text in limits if at is not None), default=None)


def _lane(pod: Pod, node: Node | None, axis: Axis) -> Lane:
    rules = list(_node_rules(node, axis)) if node else []
    if pod.grace_ends_at is not None and pod.grace_ends_at <= axis.end:
        rules.append(axis.mark("grace", pod.grace_ends_at, "grace ends"))
    limit = _first_limit(pod, node)
    beyond = f"{limit[1]} at {seconds(limit[0])} →" if limit and limit[0] > axis.end else ""
    ends = [pod.exit_at, node.killed_at if node else None]
    end = next((at for at in ends if at is not None), None)
    points = [axis.mark("marker", pod.marker_at, marker_name(pod))] if pod.marker_at is not None else []
    if end is not None:
        how = "died with its node" if pod.exit_at is None else f"exit {pod.exit_code}"
        points.append(axis.mark("exit" if pod.outcome == "drained" else "death", end, f"{how}, {pod.outcome}"))
    return Lane(pod, list(_spans(pod, axis, axis.end if end is None else end)), rules, points, beyond)


def _spans(pod: Pod, axis: Axis, end: float) -> Iterator[Mark]:
    stages = [
        (pod.notice_at, "waiting", "waiting for eviction"),
        (pod.evicted_at, "prestop", "preStop"),
        (pod.signal_at, "drain", f"drain, from {signal_name(pod.stop_signal)}"),
        (pod.marker_at, "cleanup", "cleanup after the marker"),
    ]
    reached = [(at, kind, text) for at, kind, text in stages if at is not None]
    for (start, kind, text), until in zip(reached, [at for at, _, _ in reached[1:]] + [end], strict=True):
        if until > start:
            yield axis.span(kind, start, until, text)
    for pause in sorted(pod.gc_pauses, key=lambda pause: -pause.seconds)[:MOST_PAUSES]:
        yield axis.span("gc", pause.at, pause.at + pause.seconds, "GC pause")

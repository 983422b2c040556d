"""The tables that every report shares, as plain cells."""

from collections.abc import Iterator
from typing import NamedTuple

from spot_chaos._util.phrases import counted
from spot_chaos._util.text import NOTHING, number, seconds
from spot_chaos.judge.result import Pod, Result
from spot_chaos.report.summary import worst_first

_PHASES = {
    "baseline": "before the notice",
    "notice": "before eviction",
    "prestop": "in preStop",
    "drain": "in the drain",
    "after-exit": "after the exit",
    "after-kill": "after the kill",
    "survivor": "on a survivor",
    "unknown": "unknown",
}


class Table(NamedTuple):
    """A table of plain text, which the terminal, Markdown and HTML each lay out in their own way."""

    title: str
    header: list[str]
    rows: list[list[str]]
    words: int = 1  # the columns after these hold figures
    left_out: str = ""

    def first(self, count: int) -> Table:
        rest = len(self.rows) - count
        return self._replace(rows=self.rows[:count], left_out=f"and {counted(rest, 'more row')}") if rest > 0 else self


def tables(result: Result) -> Iterator[Table]:
    """Those that have rows, each with its worst row first."""
    return (table for table in (_pods(result), _stages(result), _losses(result)) if table.rows)


def _pods(result: Result) -> Table:
    rows = [
        [
            pod.name,
            pod.outcome,
            number(pod.exit_code),
            number(pod.in_flight_at_signal),
            seconds(pod.shutdown_s),
            seconds(pod.margin_s),
            number(pod.lost),
        ]
        for pod in worst_first(result.pods)
    ]
    return Table("Pods", ["pod", "outcome", "exit", "open at signal", "shutdown", "to spare", "lost"], rows, words=2)


def _stages(result: Result) -> Table:
    header = ["pod", "detection", "eviction wait", "preStop", "drain", "cleanup", "GC pauses"]
    rows = [[pod.name, *map(seconds, _stage_times(pod)), _pauses(pod)] for pod in worst_first(result.pods)]
    columns = len(header) if any(pod.gc_pauses for pod in result.pods) else len(header) - 1
    return Table("Where the time went", header[:columns], [row[:columns] for row in rows])


def _stage_times(pod: Pod) -> list[float | None]:
    stages = pod.stages
    return [stages.detection_s, stages.eviction_wait_s, stages.prestop_s, stages.drain_s, stages.cleanup_s]


def _pauses(pod: Pod) -> str:
    if not pod.gc_pauses:
        return NOTHING
    return f"{seconds(sum(pause.seconds for pause in pod.gc_pauses))} in {len(pod.gc_pauses):,}"


def _losses(result: Result) -> Table:
    rows = [
        [
            (loss.pod or "unknown") + " (inferred from the times)" * loss.inferred,
            _PHASES[loss.phase],
            loss.error,
            ("reused" if loss.reused else "fresh") + (f", lost from {loss.hop}" if loss.hop else ""),
            f"{loss.count:,}",
        ]
        for loss in sorted(result.losses, key=lambda loss: -loss.count)
    ]
    title = "Lost attempts, retries included" if result.scenario.retries else "Lost requests"
    return Table(title, ["pod", "when", "error", "connection", "count"], rows, words=4)

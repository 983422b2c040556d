"""A comparison for the terminal, for GitHub and for programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from spot_chaos._util.text import NOTHING, seconds
from spot_chaos.compare.changes import DrillChange, exit_code
from spot_chaos.compare.figures import FigureChange
from spot_chaos.report import github
from spot_chaos.report.console import Lines, display, indented, say, tabulated, words
from spot_chaos.report.tables import Table

_COLUMNS = ("lost", "shutdown", "margin", "outage")


def show_changes(changes: Sequence[DrillChange], *, blocking: bool = True) -> None:
    table = _table(changes)
    display(Lines([tabulated(table)]))
    for drill in changes:
        if remarks := [indented(words(remark)) for remark in _remarks(drill)]:
            display(Lines(["", words(drill.name, "bold"), *remarks]))
    github.announce_table(table, say, [f"{drill.name}: {remark}" for drill in changes for remark in _remarks(drill)])
    for drill in changes:
        if drill.reasons:
            github.annotate(f"{drill.name}: {drill.change}", "\n".join(_remarks(drill)), say, blocking=blocking)


def as_json(changes: Sequence[DrillChange]) -> str:
    return msgspec.json.format(msgspec.json.encode({"exit_code": exit_code(changes), "drills": changes})).decode()


def _table(changes: Sequence[DrillChange]) -> Table:
    counts = Counter(drill.change for drill in changes)
    title = "Against the baseline: " + ", ".join(f"{count} {change}" for change, count in counts.items())
    rows = []
    for drill in changes:
        cells = {figure.name: _before_and_after(figure) for figure in drill.figures}
        verdicts = _arrow(drill.before or NOTHING, drill.after or NOTHING)
        rows.append([drill.name, drill.change, verdicts, *(cells.get(name, NOTHING) for name in _COLUMNS)])
    return Table(title, ["drill", "change", "verdict", *_COLUMNS], rows, words=3)


def _remarks(drill: DrillChange) -> Iterator[str]:
    yield from drill.reasons
    if drill.change == "still-failing" and drill.cause:
        yield f"fails with {drill.cause}, and the baseline failed too"
    for figure in drill.figures:
        if figure.trend != "same":
            noise = f"noise is up to {_amount(figure, figure.noise)}, by the {figure.noise_from}"
            yield f"{figure.name} {_before_and_after(figure)} ({noise})"
    for label, items in [
        ("new findings", drill.new_findings),
        ("findings that are gone", drill.gone_findings),
        ("the two runs had different scenarios", drill.scenario_differences),
    ]:
        if items:
            yield f"{label}: {', '.join(items)}"
    yield from drill.notes


def _before_and_after(figure: FigureChange) -> str:
    return _arrow(_amount(figure, figure.before), _amount(figure, figure.after))


def _arrow(before: str, after: str) -> str:
    return before if before == after else f"{before} -> {after}"


def _amount(figure: FigureChange, value: float) -> str:
    return seconds(value) if figure.is_time else f"{value:,.0f}"

"""Deciding whether each drill got worse."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from msgspec import Struct

from spot_chaos._util.phrases import counted
from spot_chaos.compare.figures import LOST, FigureChange, figure_changes
from spot_chaos.compare.runs import Runs, paired
from spot_chaos.compare.scenarios import differences
from spot_chaos.judge.result import Finding, Result

Change = Literal["regression", "unknown", "still-failing", "improvement", "new", "removed", "unchanged"]

WORST_FIRST = get_args(Change)
LUCK = 0.05  # failing more often counts if chance alone would do that less often than this


class DrillChange(Struct, kw_only=True):
    """How one drill differs between two runs. A verdict of None is a side that does not have the drill."""

    name: str
    change: Change
    before: str | None
    after: str | None
    reasons: list[str] = []  # why it is a regression, or why that is unknown
    cause: str | None = None
    new_findings: list[str] = []
    gone_findings: list[str] = []
    figures: list[FigureChange] = []
    scenario_differences: list[str] = []
    notes: list[str] = []


def compare_runs(before: dict[str, Runs], after: dict[str, Runs]) -> list[DrillChange]:
    changes = [_drill_change(*pair) for pair in paired(before, after)]
    return sorted(changes, key=lambda drill: WORST_FIRST.index(drill.change))


def exit_code(changes: Sequence[DrillChange]) -> int:
    """A regression outranks a drill that could not be run, which outranks one that proves nothing."""
    if any(drill.change == "regression" for drill in changes):
        return 1
    return min((2 if drill.after == "bad-input" else 3 for drill in changes if drill.change == "unknown"), default=0)


def _drill_change(name: str, before: Runs | None, after: Runs | None) -> DrillChange:
    old, new = (side.verdict if side else None for side in (before, after))
    drill = DrillChange(name=name, change="unchanged", before=old, after=new)
    if after and after.failed:
        drill.cause = after.failed[0].findings[0].kind
    if after is None or after.verdict == "skipped":
        drill.change = "unchanged" if drill.before == drill.after else "removed"
    elif drill.before == drill.after == "bad-input":
        drill.change, drill.notes = "still-failing", [after.message]
    elif after.verdict not in ("pass", "fail"):
        drill.change, drill.reasons = "unknown", [after.message]
    elif before and before.conclusive:
        _weigh(drill, before, after)
    elif after.failed:
        drill.change = "regression"
        drill.reasons = [f"it fails, and is not known to have failed before. {after.message}"]
    else:
        drill.change = "new"
    return drill


def _weigh(drill: DrillChange, before: Runs, after: Runs) -> None:
    old, new = _kinds(before.conclusive), _kinds(after.conclusive)
    drill.new_findings = [kind for kind in new if kind not in old]
    drill.gone_findings = [kind for kind in old if kind not in new]
    drill.figures = list(figure_changes(before.conclusive, after.conclusive))
    drill.scenario_differences = differences(before.conclusive[0], after.conclusive[0])
    drill.notes = [*_notes("before", before), *_notes("after", after)]
    if before.failed and not after.failed:
        drill.change = "improvement"  # whatever the figures say: a service that has learnt to drain takes longer
        return
    drill.reasons = list(_worse_verdict(before, after))
    mended = _faults(before.failed).keys() - _faults(after.failed).keys()
    loses_less = any(figure.trend == "better" and not figure.is_time for figure in drill.figures)
    if worse := [
        figure.name
        for figure in drill.figures
        if figure.trend == "worse" and not (figure.is_time and before.failed and (mended or loses_less))
    ]:
        drill.reasons.append(f"worse beyond noise: {', '.join(worse)}")
    if drill.reasons:
        drill.change = "regression"
    elif after.failed:
        drill.change = "still-failing"
    elif any(figure.trend == "better" for figure in drill.figures):
        drill.change = "improvement"


def _worse_verdict(before: Runs, after: Runs) -> Iterator[str]:
    if not after.failed:
        return
    if not before.failed:
        yield f"it passed, and now fails. {after.message}"
        return
    old, new = _faults(before.failed), _faults(after.failed)
    for kind, findings in new.items():
        # Beside a known fault, a few lost requests fall under one kind or another by chance.
        is_steady = len(findings) == len(after.failed) and not any(0 < one.requests <= LOST.least for one in findings)
        if kind not in old and (is_steady or not old.keys() & new.keys()):
            yield f"a new fault, {kind}. {findings[0].summary}"
    if _chance_of_so_many_fails(before, after) < LUCK:
        yield "it fails more often"


def _chance_of_so_many_fails(before: Runs, after: Runs) -> float:
    """Fisher's exact test, one-sided."""
    runs_before, runs_after = len(before.conclusive), len(after.conclusive)
    fails = len(before.failed) + len(after.failed)
    shares = range(len(after.failed), fails + 1)
    ways = sum(math.comb(runs_after, share) * math.comb(runs_before, fails - share) for share in shares)
    return ways / math.comb(runs_before + runs_after, fails)


def _kinds(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(finding.kind for result in results for finding in result.findings))


def _faults(results: Sequence[Result]) -> dict[str, list[Finding]]:
    faults: dict[str, list[Finding]] = {}
    for finding in (finding for result in results for finding in result.findings if finding.severity == "error"):
        faults.setdefault(finding.kind, []).append(finding)
    return faults


def _notes(side: str, runs: Runs) -> Iterator[str]:
    if len(runs.entries) > 1:
        left_out = len(runs.entries) - len(runs.conclusive)
        text = f"{side}: the median of {counted(len(runs.conclusive), 'run')}"
        text += f", of which {len(runs.failed)} failed" * bool(runs.failed)
        yield text + f", without {left_out} that proved nothing" * bool(left_out)

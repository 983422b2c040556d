"""Grouping an output folder's results by drill, and pairing the drills of two folders."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos._util.phrases import listed
from spot_chaos.judge.result import Result
from spot_chaos.report.index_entry import IndexEntry, IndexVerdict
from spot_chaos.report.stored import judge_last_run

_RUN_FOLDER = re.compile(r"(?:^|/)run-\d+$")
_DECIDING_FIRST: tuple[IndexVerdict, ...] = ("fail", "bad-input", "pass", "inconclusive", "skipped")


@dataclass
class Runs:
    """All the runs of one drill in one output folder: one, or those of `--repeat` or `measure`."""

    entries: list[IndexEntry]

    @property
    def verdict(self) -> IndexVerdict:
        """One failed run makes it a fail. An inconclusive run counts only if all are."""
        return min((entry.verdict for entry in self.entries), key=_DECIDING_FIRST.index)

    @property
    def conclusive(self) -> list[Result]:
        return [entry.evidence for entry in self.entries if entry.evidence]

    @property
    def failed(self) -> list[Result]:
        return [result for result in self.conclusive if result.verdict == "fail"]

    @property
    def message(self) -> str:
        return next(entry.message or "" for entry in self.entries if entry.verdict == self.verdict)


def read_runs(folder: Path) -> dict[str, Runs]:
    """Each history is judged again, so that both sides are held to the same rules."""
    return by_drill(folder, judge_last_run(folder))


def by_drill(out: Path, entries: Sequence[IndexEntry]) -> dict[str, Runs]:
    drills: defaultdict[str, list[IndexEntry]] = defaultdict(list)
    for entry in entries:
        drills[_name(out, entry)].append(entry)
    return {name: Runs(runs) for name, runs in drills.items()}


def paired(before: dict[str, Runs], after: dict[str, Runs]) -> Iterator[tuple[str, Runs | None, Runs | None]]:
    """By name. Two lone drills are a pair whatever their names."""
    check_comparable(before, after)
    if len(before) == len(after) == 1:
        before = dict(zip(after, before.values(), strict=True))
    return ((name, before.get(name), after.get(name)) for name in after | before)


def check_comparable(before: Collection[str], after: Collection[str]) -> None:
    if not (len(before) == len(after) == 1 or set(before) & set(after)):
        raise BadInput(
            f"the two runs have no drill in common: one has {listed([*before])}, and the other {listed([*after])}. "
            "Name two folders of the same drills."
        )


def _name(out: Path, entry: IndexEntry) -> str:
    """The folder's, since drills in folders of their own may all have the default name."""
    folder = _RUN_FOLDER.sub("", os.path.relpath(entry.folder or out, out))
    if folder not in ("", "."):
        return folder
    return "measure" if _RUN_FOLDER.match(entry.name) else entry.name  # which names each run after its folder

"""What the index says of one drill."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from spot_chaos._util.errors import BadInput, SpotChaosError
from spot_chaos._util.phrases import counted
from spot_chaos._util.text import NOTHING, number, printable, seconds
from spot_chaos.judge.result import Result, Verdict
from spot_chaos.report.summary import least_margin
from spot_chaos.report.tables import Table
from spot_chaos.scenario.clouds import CLOUDS

IndexVerdict = Verdict | Literal["bad-input", "skipped"]

WORST_FIRST: tuple[IndexVerdict, ...] = ("fail", "bad-input", "inconclusive", "pass", "skipped")
LONGEST_CAUSE = 100


class Skipped(NamedTuple):
    """A workload that was left out on purpose. It fails nothing."""

    reason: str


class IndexEntry(NamedTuple):
    """One drill among several: its result, the error that stopped it, or why it was skipped.

    `folder` is its own output folder, if it got one.
    """

    name: str
    outcome: Result | SpotChaosError | Skipped
    folder: Path | None = None

    @property
    def result(self) -> Result | None:
        return self.outcome if isinstance(self.outcome, Result) else None

    @property
    def verdict(self) -> IndexVerdict:
        if isinstance(self.outcome, SpotChaosError):
            return "bad-input" if isinstance(self.outcome, BadInput) else "inconclusive"
        return "skipped" if isinstance(self.outcome, Skipped) else self.outcome.verdict

    @property
    def cause(self) -> str | None:
        """The kind of the first finding, unless the drill passed."""
        result = self.result
        return result.findings[0].kind if result and result.findings and result.verdict != "pass" else None

    @property
    def message(self) -> str | None:
        """Why the drill did not pass, in sentences."""
        if isinstance(self.outcome, Result):
            return self.outcome.findings[0].summary if self.cause else None
        return self.outcome.reason if isinstance(self.outcome, Skipped) else str(self.outcome)

    @property
    def evidence(self) -> Result | None:
        """The result, if its figures say something about the service."""
        return self.result if self.verdict in ("pass", "fail") else None

    @property
    def clouds(self) -> list[str]:
        """Those whose notice is long enough. A service that fails is fit for none, however quickly it exits."""
        return [fit.cloud for fit in self.result.clouds if fit.fits] if self.result and self.verdict == "pass" else []

    @property
    def fits(self) -> str:
        """Those clouds, in few words."""
        others = [name for name in CLOUDS if name not in self.clouds]
        if len(others) < len(self.clouds):
            return f"all but {', '.join(others)}" if others else "all"
        return ", ".join(self.clouds) or NOTHING

    def figures(self) -> list[str]:
        """Lost requests, outage and margin."""
        if not (result := self.evidence):
            return [NOTHING] * 3
        lost = result.requests.lost if result.requests.sent else None
        return [number(lost), seconds(result.outage_s), seconds(least_margin(result))]


def labelled_worst_first(entries: Sequence[IndexEntry]) -> list[tuple[str, IndexEntry]]:
    """Each with a label: its name, and its folder's where drills share a name, as the runs of `--repeat` do."""
    names = Counter(entry.name for entry in entries)
    return [
        (f"{entry.name} ({entry.folder.name})" if names[entry.name] > 1 and entry.folder else entry.name, entry)
        for entry in sorted(entries, key=_rank)
    ]


def tally(entries: Sequence[IndexEntry]) -> dict[IndexVerdict, int]:
    counts = Counter(entry.verdict for entry in entries)
    return {verdict: counts[verdict] for verdict in WORST_FIRST if counts[verdict]}


def title(entries: Sequence[IndexEntry]) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally(entries).items())
    return f"{counted(len(entries), 'drill')}: {counts}"


def index_table(entries: Sequence[IndexEntry]) -> Table:
    rows = [
        [label, entry.verdict, _short_cause(entry), entry.fits, *entry.figures()]
        for label, entry in labelled_worst_first(entries)
    ]
    return Table(title(entries), ["drill", "verdict", "cause", "fits", "lost", "outage", "to spare"], rows, words=4)


def _short_cause(entry: IndexEntry) -> str:
    return entry.cause or printable((entry.message or NOTHING).partition("\n")[0], LONGEST_CAUSE)


def _rank(entry: IndexEntry) -> tuple[float, ...]:
    verdict = WORST_FIRST.index(entry.verdict)
    if not (result := entry.evidence):
        return (verdict,)
    margin = least_margin(result)
    return verdict, -result.requests.lost, -(result.outage_s or 0), math.inf if margin is None else margin

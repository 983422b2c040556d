"""Several results at once: the runs of one drill, or several drills."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType

from spot_chaos._util.errors import Inconclusive, SpotChaosError
from spot_chaos._util.phrases import counted
from spot_chaos._util.text import NOTHING, number
from spot_chaos.judge.result import KILLS, Result
from spot_chaos.report.console import Lines, labelled, tabulated, words
from spot_chaos.report.summary import least_margin, longest_shutdown
from spot_chaos.report.tables import Table

RUNS_FOR_P99 = 100


def overall_exit_code(outcomes: Iterable[Result | SpotChaosError]) -> int:
    """A fail outranks bad input, which outranks an inconclusive drill. No drill at all is no pass."""
    codes = {outcome.exit_code for outcome in outcomes} or {Inconclusive.exit_code}
    return min(codes - {0}, default=0)


def render_spread(results: Sequence[Result]) -> RenderableType:
    """A run's figures are those of its worst pod."""
    rows = [
        [
            str(run),
            result.verdict,
            _cause(result),
            _marker(result),
            _precise(longest_shutdown(result)),
            _precise(least_margin(result)),
            number(result.requests.lost),
        ]
        for run, result in enumerate(results, 1)
    ]
    header = ["run", "verdict", "first finding", "marker", "shutdown", "margin", "lost"]
    table = Table(f"{counted(len(results), 'run')}: {_tally(results)}", header, rows, words=4)
    return Lines([tabulated(table), "", labelled((label, words(text)) for label, text in _statistics(results))])


def _statistics(results: Sequence[Result]) -> Iterator[tuple[str, str]]:
    conclusive = [result for result in results if result.verdict != "inconclusive"]
    shutdowns = sorted(value for value in map(longest_shutdown, conclusive) if value is not None)
    margins = sorted((value for value in map(least_margin, conclusive) if value is not None), reverse=True)
    for label, best_first in [("Shutdown", shutdowns), ("Margin", margins)]:
        if best_first:
            yield label, _spread(best_first)
    if killed := sum(any(pod.outcome in KILLS for pod in result.pods) for result in conclusive):
        yield "Note", f"a kill cut {counted(killed, 'run')} short, so the true shutdown time is longer"
    if left_out := len(results) - len(conclusive):
        yield "Note", f"the figures leave out {counted(left_out, 'inconclusive run')}"


def _spread(best_first: list[float]) -> str:
    text = f"median {_precise(statistics.median(best_first))}, worst {_precise(best_first[-1])}"
    if len(best_first) >= RUNS_FOR_P99:
        text += f", P99 {_precise(best_first[math.ceil(len(best_first) * 99 / 100) - 1])}"
    return text


def _precise(value: float | None) -> str:
    return NOTHING if value is None else f"{value:z.3f} s"


def _marker(result: Result) -> str:
    if result.scenario.no_marker or not result.pods:
        return NOTHING
    logged = sum(pod.marker_at is not None for pod in result.pods)
    return {0: "no", len(result.pods): "yes"}.get(logged, f"{logged} of {len(result.pods)}")


def _cause(result: Result) -> str:
    return result.findings[0].kind if result.findings else NOTHING


def _tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())

"""The figures that are compared, and telling a change in one from noise."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from spot_chaos.judge.result import Result
from spot_chaos.report.summary import least_margin, longest_shutdown

RUNS_FOR_A_SPREAD = 3
# Go's Shutdown looks for idle connections only every 0.5 s, plus a tenth, so like drains can end that far apart.
POLLING_S = 0.6
OTHER_PACE = 1.5


class Figure(NamedTuple):
    """A number that each run has. A change must exceed both floors: `least`, and `share` of the smaller value."""

    name: str
    of: Callable[[Result], float | None]
    least: float
    share: float
    is_time: bool = True
    more_is_worse: bool = True
    least_at_one_pace: float = 0.0  # a floor that holds unless the answers themselves got slower or quicker


class FigureChange(Struct, kw_only=True):
    """One figure's median before and after, and the largest difference that would have counted as noise."""

    name: str
    before: float
    after: float
    noise: float
    noise_from: Literal["floor", "spread"]
    trend: Literal["worse", "better", "same"]
    is_time: bool


def _longest_drain(result: Result) -> float | None:
    """With no marker, it would only repeat the shutdown time."""
    drains = (pod.stages.drain_s for pod in result.pods if pod.marker_at is not None)
    return max((drain for drain in drains if drain is not None), default=None)


LOST = Figure("lost", lambda result: result.requests.lost if result.requests.sent else None, 10, 1.0, is_time=False)
FIGURES = (
    LOST,
    Figure("jobs lost", lambda result: result.jobs.lost if result.jobs else None, 10, 1.0, is_time=False),
    Figure("shutdown", longest_shutdown, 0.25, 0.5, least_at_one_pace=POLLING_S),
    Figure("drain", _longest_drain, 0.25, 0.5, least_at_one_pace=POLLING_S),
    Figure("margin", least_margin, 1.0, 1.0, more_is_worse=False),
    Figure("outage", lambda result: result.outage_s, 2.0, 0.5),
)


def figure_changes(before: Sequence[Result], after: Sequence[Result]) -> Iterator[FigureChange]:
    """For each figure that both sides have."""
    quicker, slower = sorted([_usual_answer_s(before), _usual_answer_s(after)])
    is_one_pace = slower <= quicker * OTHER_PACE
    for figure in FIGURES:
        old, new = ([value for value in map(figure.of, runs) if value is not None] for runs in (before, after))
        if old and new:
            yield _change(figure, old, new, figure.least_at_one_pace * is_one_pace)


def _usual_answer_s(runs: Sequence[Result]) -> float:
    medians = [step.median_s for result in runs for step in result.traffic if step.median_s is not None]
    return statistics.median(medians or [0.0])


def _change(figure: Figure, old: list[float], new: list[float], least: float) -> FigureChange:
    before, after = statistics.median(old), statistics.median(new)
    floor = max(figure.least, figure.share * min(abs(before), abs(after)))
    if min(len(old), len(new)) >= RUNS_FOR_A_SPREAD:
        floor /= 2
    floor = max(floor, least)
    # The baseline's, where it has one: a change that makes runs erratic must not widen its own allowance.
    spread = _spread(old if len(old) > 1 else new)
    noise = max(floor, spread)
    is_worse = (after > before) == figure.more_is_worse
    return FigureChange(
        name=figure.name,
        before=before,
        after=after,
        noise=noise,
        noise_from="spread" if spread > floor else "floor",
        trend="same" if abs(after - before) <= noise else "worse" if is_worse else "better",
        is_time=figure.is_time,
    )


def _spread(values: list[float]) -> float:
    """The range, without the highest and the lowest tenth."""
    ordered, outliers = sorted(values), len(values) // 10
    return ordered[-1 - outliers] - ordered[outliers]

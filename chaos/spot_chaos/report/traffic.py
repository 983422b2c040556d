"""The geometry of the requests under the pods' lanes. Each y and height is a percentage of its strip."""

import math
from typing import NamedTuple

from spot_chaos._util.text import offset, seconds
from spot_chaos.judge.result import Slice
from spot_chaos.report.chart import Axis

_TALLEST = 92


class Bar(NamedTuple):
    """One rectangle in a strip of the chart. `kind` is its CSS class."""

    kind: str
    x: float
    y: float
    width: float
    height: float
    title: str


class Strip(NamedTuple):
    """One row of the chart under the pods' lanes: requests that were ok, those that were not, or latency."""

    label: str
    scale: str
    bars: list[Bar]
    levels: list[tuple[float, str]]


def strips(traffic: list[Slice], axis: Axis) -> list[Strip]:
    """Loss has a strip and a scale of its own: beside thousands of answers, three lost requests would not show."""
    if not traffic:
        return []
    step = traffic[1].at - traffic[0].at if len(traffic) > 1 else axis.end - traffic[0].at
    return [
        _counts("Requests ok", ["ok"], traffic, axis, step),
        _counts("Requests not ok", ["failed", "unanswered", "resendable"], traffic, axis, step),
        _latency(traffic, axis, step),
    ]


def _counts(label: str, kinds: list[str], traffic: list[Slice], axis: Axis, step: float) -> Strip:
    peak = max(sum(getattr(piece, kind) for kind in kinds) for piece in traffic)
    bars = []
    for piece in traffic:
        top = 100.0
        for kind in kinds:
            if count := getattr(piece, kind):
                height = max(_TALLEST * count / peak, 2.5)
                top -= height
                bars.append(_bar(kind, piece, axis, step, top, height, f"{count:,} {kind}"))
    return Strip(label, f"up to {peak:,} in {seconds(step)}" if peak else "none", bars, [])


def _latency(traffic: list[Slice], axis: Axis, step: float) -> Strip:
    timed = [(piece, piece.median_s, piece.slowest_s) for piece in traffic if piece.median_s and piece.slowest_s]
    if not timed:
        return Strip("Latency", "no answers", [], [])
    low = math.floor(math.log10(max(min(median for _, median, _ in timed), 0.001)))
    high = max(math.ceil(math.log10(max(0.001, *(slowest for _, _, slowest in timed)))), low + 1)

    def y(value: float) -> float:
        return round(90 - 80 * (math.log10(max(value, 10**low)) - low) / (high - low), 1)

    bars = []
    for piece, median, slowest in timed:
        title = f"median {seconds(median)}, slowest {seconds(slowest)}"
        bars.append(_bar("slowest", piece, axis, step, y(slowest), y(median) - y(slowest), title))
        bars.append(_bar("median", piece, axis, step, y(median) - 1.5, 3, title))
    levels = [(y(10**power), seconds(10**power)) for power in range(low, high + 1, math.ceil((high - low) / 4))]
    return Strip("Latency", "median to slowest", bars, levels)


def _bar(kind: str, piece: Slice, axis: Axis, step: float, y: float, height: float, text: str) -> Bar:
    width = round(max(axis.x(piece.at + step) - axis.x(piece.at), 0.2), 2)
    return Bar(kind, axis.x(piece.at), round(y, 1), width, round(height, 1), f"{offset(piece.at)}: {text}")

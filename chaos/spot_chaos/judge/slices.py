"""The judged attempts along the time axis."""

import math
from array import array
from collections import Counter
from itertools import count

from spot_chaos.judge.ledger import UNANSWERED, Attempts
from spot_chaos.judge.result import Slice
from spot_chaos.judge.traffic import Traffic

MOST_SLICES = 300


def slices(ledger: Attempts, traffic: Traffic, *, since: float, noticed_at: float, zero: float) -> list[Slice]:
    """An attempt that began in the warm-up, and was still open at the notice, is in the first slice."""
    if not traffic.ok and not traffic.bad:
        return []
    span_s = max(0, traffic.last_outcome_at - since)
    steps = (digit * 10.0**power for power in count(-1) for digit in (1, 2, 5))
    step_s = next(step for step in steps if span_s / step < MOST_SLICES)
    last = math.floor(span_s / step_s)

    answers = [array("f") for _ in range(last + 1)]
    for start, end in zip(ledger.starts, ledger.ends, strict=True):
        if start >= since:
            index = int((start - since) / step_s)
            answers[index if index < last else last].append(end - start)
        elif end >= noticed_at:
            answers[0].append(end - start)

    bad = Counter[tuple[int, str]]()
    for attempt in traffic.bad:
        outcome = "resendable" if attempt.resendable else "unanswered" if attempt.error in UNANSWERED else "failed"
        bad[min(last, max(0, int((attempt.start - since) / step_s))), outcome] += 1

    return [
        Slice(
            at=round(since + index * step_s - zero, 3),
            ok=len(took),
            failed=bad[index, "failed"],
            unanswered=bad[index, "unanswered"],
            resendable=bad[index, "resendable"],
            median_s=round(took[len(took) // 2], 4) if took else None,
            slowest_s=round(took[-1], 4) if took else None,
        )
        for index, took in enumerate(map(sorted, answers))
    ]

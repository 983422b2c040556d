"""Answers that the load could not judge by itself: by the baseline's, and by whose they were."""

from collections.abc import Iterator

from spot_chaos.history import events as ev
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.reclaimed import ReclaimedPod

CONSTANT_AFTER = 5  # answers of one length
SEVERAL = 3
WITH_THE_EXIT_S = 0.1


def reject_unlike_baseline(evidence: Evidence, pods: list[ReclaimedPod], noticed_at: float) -> None:
    control = evidence.first(ev.Control)
    baseline_until = control.since if control else noticed_at
    errors: dict[int, tuple[ev.Failure, int]] = {}
    for pod in pods:
        errors |= dict.fromkeys(_cut_short(evidence, pod, baseline_until), ("cut", 200))
    for status, rows in evidence.ledger.redirects.items():
        if not _is_expected(evidence, status, pods, baseline_until):
            errors |= dict.fromkeys(rows, ("status", status))
    evidence.ledger.reject(errors)


def accept_failing_probes(evidence: Evidence, pods: list[ReclaimedPod]) -> None:
    """A pod that is stopping is right to answer its readiness probe with an error."""
    if evidence.deployed and evidence.deployed.loads_probe:
        evidence.ledger.accept(
            lambda each: (
                each.error == "status"
                and any(_may_have_answered(evidence, pod, each.start, each.end, each.port, each.opened) for pod in pods)
            )
        )


def _may_be_from(evidence: Evidence, row: int, pod: ReclaimedPod) -> bool:
    ledger = evidence.ledger
    return _may_have_answered(
        evidence, pod, ledger.starts[row], ledger.ends[row], ledger.ports[row], ledger.opened[row]
    )


def _may_have_answered(
    evidence: Evidence, pod: ReclaimedPod, start: float, end: float, port: int, opened: float
) -> bool:
    """While it was stopping."""
    tied = evidence.deployed and evidence.deployed.attribution == "ports"
    known = evidence.connections.pod_of(port, opened) if tied else None
    return known in (None, pod.name) and end >= pod.leaving_at and start <= pod.gone_at


def _is_expected(evidence: Evidence, status: int, pods: list[ReclaimedPod], baseline_until: float) -> bool:
    """A locustfile's rarer requests may be missing from a short baseline, so there any other pod vouches too."""
    ledger, rows = evidence.ledger, evidence.ledger.redirects[status]
    if evidence.scenario.expect_status or any(ledger.ends[row] < baseline_until for row in rows):
        return True
    from_others = (not any(_may_be_from(evidence, row, pod) for pod in pods) for row in rows)
    return evidence.scenario.locustfile is not None and any(from_others)


def _cut_short(evidence: Evidence, pod: ReclaimedPod, baseline_until: float) -> Iterator[int]:
    """Where only the connection's end delimits an answer, a client cannot tell a whole one from a cut one."""
    ledger = evidence.ledger
    lengths = dict(zip(ledger.unsized_rows, ledger.unsized_lengths, strict=True))
    baseline = [length for row, length in lengths.items() if ledger.ends[row] < baseline_until]
    own = [row for row in lengths if _may_be_from(evidence, row, pod)]
    shortest = min(baseline, default=float("inf"))
    if len(baseline) >= CONSTANT_AFTER and shortest == max(baseline) and not evidence.scenario.locustfile:
        yield from (row for row in own if lengths[row] < shortest)
        return
    # The last answers of a good drain also end at the exit, but they are as long as any.
    at_exit = [row for row in own if abs(ledger.ends[row] - pod.main.alive_until) <= WITH_THE_EXIT_S]
    short = sum(lengths[row] < shortest for row in at_exit)
    if pod.main.exit and len(at_exit) >= SEVERAL and 4 * short >= len(at_exit) + SEVERAL:
        yield from at_exit

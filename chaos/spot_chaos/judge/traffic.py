"""The requests of one span of the drill: where each went, and what became of it."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.ledger import CONNECT_ERRORS, UNANSWERED, Attempt
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import Requests
from spot_chaos.judge.routing import SETTLES_WITHIN_S, Routing

ALIKE_WITHIN_S = 1.0
AT_ONCE_S = 0.25


class Traffic:
    """`counts` says, from its start and its end, whether an attempt belongs to the span."""

    def __init__(
        self,
        evidence: Evidence,
        routing: Routing,
        reclaimed: list[ReclaimedPod],
        counts: Callable[[float, float], bool],
    ) -> None:
        self._evidence, self._ledger, self._routing, self.counts = evidence, evidence.ledger, routing, counts
        self._reclaimed = {pod.name: pod for pod in reclaimed}
        self.attribution = evidence.deployed.attribution if evidence.deployed else "none"
        self.ties_requests = self.attribution in ("ports", "single")
        self.ok = sum(map(counts, self._ledger.starts, self._ledger.ends, strict=False))
        self.bad = [attempt for attempt in self._ledger.bad if counts(attempt.start, attempt.end)]
        self._tie_to_pods()
        first_signal = min((pod.signal_at for pod in reclaimed), default=math.inf)
        for attempt in self.bad:
            if attempt.idempotent and attempt.met_a_closing_connection:
                attempt.resendable = self._sent_after_signal(attempt, first_signal)
        self.lost = [attempt for attempt in self.bad if not attempt.resendable]

    def _sent_after_signal(self, attempt: Attempt, first_signal: float) -> bool:
        pod = self.reclaimed_pod_of(attempt)
        if not pod:
            return attempt.start >= first_signal
        # An unseen signal may have come later than estimated, so a request that the pod had time to take on is lost.
        return attempt.start >= pod.signal_at and (pod.main.signal is not None or attempt.seconds <= AT_ONCE_S)

    def reclaimed_pod_of(self, attempt: Attempt) -> ReclaimedPod | None:
        return self._reclaimed.get(attempt.pod or "")

    def pod_of(self, port: int, opened: float) -> str | None:
        if self.attribution == "single":
            return next(iter(self._reclaimed), None)
        return self._evidence.connections.pod_of(port, opened) if self.attribution == "ports" else None

    def _tie_to_pods(self) -> None:
        """An attempt with no recorded connection goes where the nearest like it went, or else by its times."""
        tied: defaultdict[object, list[Attempt]] = defaultdict(list)
        for attempt in self.bad:
            attempt.pod = self.pod_of(attempt.port, attempt.opened)
            if attempt.pod:
                tied[_likeness(attempt)].append(attempt)
        for attempt in self.bad:
            if not attempt.pod and not (attempt.error in CONNECT_ERRORS and self._routing.outage_at(attempt.start)):
                attempt.pod = _pod_of_nearest(attempt, tied[_likeness(attempt)]) or self._leaving_pod(attempt)
                attempt.inferred = attempt.pod is not None

    def _leaving_pod(self, attempt: Attempt) -> str | None:
        def was_leaving(pod: ReclaimedPod) -> bool:
            routed_until = pod.gone_at + self._routing.lag_s + SETTLES_WITHIN_S if pod.deleting else math.inf
            return pod.leaving_at - ALIKE_WITHIN_S <= attempt.end and attempt.start <= routed_until

        leaving = filter(was_leaving, self._reclaimed.values())
        nearest = min(leaving, key=lambda pod: abs(pod.gone_at - attempt.end), default=None)
        return nearest.name if nearest else None

    def is_final(self, attempt: Attempt) -> bool:
        return not self._ledger.was_retried(attempt)

    @cached_property
    def requests(self) -> Requests:
        final = list(filter(self.is_final, self.bad))
        resendable = sum(attempt.resendable for attempt in final)
        unanswered = sum(attempt.error in UNANSWERED and not attempt.resendable for attempt in final)
        return Requests(
            sent=self.ok + len(final),
            ok=self.ok,
            failed=len(final) - resendable - unanswered,
            unanswered=unanswered,
            resendable=resendable,
            lost_first_attempt=sum(attempt.number == 0 for attempt in self.lost),
        )

    def _attempts(self) -> Iterator[tuple[float, float, int, float]]:
        sent = (each for each in self.bad if each.error not in (*CONNECT_ERRORS, "client"))
        return chain(self._ledger.ok(), ((each.start, each.end, each.port, each.opened) for each in sent))

    @cached_property
    def in_flight_at_signal(self) -> dict[str, int]:
        """Only for the pods where it can be known."""
        signals = {pod.name: pod.main.signal.t for pod in self._reclaimed.values() if pod.main.signal}
        if not signals or not self.ties_requests:
            return {}
        times, found = sorted(signals.values()), Counter[str]()
        first, last = times[0], times[-1]
        for start, end, port, opened in self._attempts():
            if start <= last and end > first and times[bisect_left(times, start)] < end:
                pod = self.pod_of(port, opened)
                if pod in signals and start <= signals[pod] < end:
                    found[pod] += 1
        return {pod: found[pod] for pod in signals}

    def reached(self, pods: set[str], span: Callable[[float, float], bool]) -> set[str]:
        """Those of the pods that were sent an attempt in the span."""
        wanted = set(pods)
        for start, end, port, opened in self._attempts() if wanted and self.ties_requests else ():
            if span(start, end):
                wanted.discard(self.pod_of(port, opened))
                if not wanted:
                    break
        return pods - wanted

    @cached_property
    def slowest_ok_s(self) -> float:
        return max((end - start for start, end, _, _ in self._ledger.ok() if self.counts(start, end)), default=0)

    @cached_property
    def last_outcome_at(self) -> float:
        return max(max(self._ledger.ends, default=0), self.bad[-1].end if self.bad else 0)


def _likeness(attempt: Attempt) -> object:
    return attempt.error, attempt.status, attempt.reused


def _pod_of_nearest(attempt: Attempt, alike: list[Attempt]) -> str | None:
    index = bisect_right(alike, attempt.end, key=lambda other: other.end)
    nearest = min(alike[max(0, index - 1) : index + 1], key=lambda other: abs(other.end - attempt.end), default=None)
    return nearest.pod if nearest and abs(nearest.end - attempt.end) <= ALIKE_WITHIN_S else None

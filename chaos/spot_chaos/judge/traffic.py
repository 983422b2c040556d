"""The requests of one span of the drill: where each went, and what became of it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from spot_chaos.history import events as ev
from spot_chaos.judge.answers import SEVERAL, WITH_THE_EXIT_S
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.ledger import CONNECT_ERRORS, UNANSWERED, Attempt
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.result import Requests
from spot_chaos.judge.routing import SETTLES_WITHIN_S, Routing

ALIKE_WITHIN_S = 1.0
AT_ONCE_S = 0.25
READ_AT_ONCE_S = 0.05  # a server that has read a request and takes longer was working on it


class Traffic:
    """The attempts of one span of the drill. `counts` says, from its start and its end, whether one belongs to it."""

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
        self.self_reported = any(steady.self_reported for steady in evidence.all(ev.Steady))
        if self.self_reported and self.attribution == "ports":
            self.attribution = "connections"
        self.ties_requests = self.attribution in ("ports", "single")
        self.ok = sum(map(counts, self._ledger.starts, self._ledger.ends, strict=False))
        self.bad = [attempt for attempt in self._ledger.bad if counts(attempt.start, attempt.end)]
        self._tie_to_pods()
        # A proxy on the way hides a reset, and so does a history of version 1.
        is_http1 = evidence.scenario.protocol in (None, "http1")  # the others say themselves what may be resent
        self._resets_seen = self.ties_requests and evidence.version > 1
        for attempt in self.bad:
            attempt.resendable = attempt.resendable or (is_http1 and self._met_the_race(attempt))
        for attempt in self._met_a_slow_close() if is_http1 else ():
            attempt.resendable = True
        self.lost = [attempt for attempt in self.bad if not attempt.resendable]

    def _met_the_race(self, attempt: Attempt) -> bool:
        """HTTP lets a server close an idle connection just as a request sets out on it, and nothing more."""
        limit_s = AT_ONCE_S if attempt.unread or not self._resets_seen else READ_AT_ONCE_S
        return attempt.idempotent and attempt.met_a_closing_connection and attempt.seconds <= limit_s

    def _met_a_slow_close(self) -> Iterator[Attempt]:
        """A JVM that runs its shutdown for the first time can take 0.1 s over a close.

        A server that drops its work looks otherwise: it cuts several requests, or older ones, or does so by exiting.
        """
        held: defaultdict[ReclaimedPod, list[Attempt]] = defaultdict(list)
        for attempt in self.bad:
            if attempt.met_a_closing_connection and not attempt.resendable and (pod := self.reclaimed_pod_of(attempt)):
                held[pod].append(attempt)
        for pod, attempts in held.items():
            for each in attempts if len(attempts) < SEVERAL else ():
                while_it_stopped = pod.signal_at <= each.start and each.end < pod.main.alive_until - WITH_THE_EXIT_S
                if while_it_stopped and each.idempotent and each.seconds <= AT_ONCE_S:
                    yield each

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
            if not attempt.pod and not (attempt.was_not_accepted and self._routing.outage_at(attempt.start)):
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

    def attempts(self) -> Iterator[tuple[float, float, int, float]]:
        """Those that reached a server, each as `Attempts.ok` gives it."""
        sent = (each for each in self.bad if each.error not in (*CONNECT_ERRORS, "client"))
        return chain(self._ledger.ok(), ((each.start, each.end, each.port, each.opened) for each in sent))

    def reached(self, pods: set[str], span: Callable[[float, float], bool]) -> set[str]:
        """Those of the pods that were sent an attempt in the span."""
        wanted = set(pods)
        for start, end, port, opened in self.attempts() if wanted and self.ties_requests else ():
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

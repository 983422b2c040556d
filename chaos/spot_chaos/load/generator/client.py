"""A client: the attempts and retries of each request that it sends, in any protocol."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gevent  # type: ignore[import-untyped]
from gevent.event import Event  # type: ignore[import-untyped]

from spot_chaos.history.events import RequestEnd
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.transports.base import ConnectionPool, Transport
from spot_chaos.load.messages import LoadPlan

PAUSE_AFTER_ERROR_S = 0.2
NEVER = Event()


class Outcome(NamedTuple):
    """A request's last attempt, not yet in the ledger. `end.error` says nothing yet of an HTTP status."""

    entry: OpenRequest
    end: RequestEnd
    detail: str


class Client:
    """One simulated client. A `fresh` one opens a connection for each request, and the others keep theirs."""

    __slots__ = ("_ledger", "_plan", "dismissed", "pool", "resume_at")

    def __init__(self, plan: LoadPlan, ledger: Ledger, *, fresh: bool) -> None:
        self._plan = plan
        self._ledger = ledger
        self.pool = ConnectionPool[Any](fresh=fresh)
        self.dismissed = False
        self.resume_at = 0.0

    def call(self, transport: Transport[Any]) -> None:
        outcome = self.send(transport.attempt, for_locustfile=False)
        self.conclude(outcome, accepted=self._plan.expects(outcome.end.status))

    def send(
        self, attempt: Callable[[OpenRequest, RequestEnd, ConnectionPool[Any]], str], *, for_locustfile: bool
    ) -> Outcome:
        """The caller must `conclude` the outcome. Once the load has stopped, this never returns."""
        plan, ledger = self._plan, self._ledger
        if ledger.stopped or (ledger.routed_away and not self.pool.reserve()):
            NEVER.wait()
        entry = ledger.begin(self)
        while True:
            end = RequestEnd(id=entry.id, attempt=entry.attempt)
            try:
                outcome = Outcome(entry, end, attempt(entry, end, self.pool))
            except BaseException as error:  # a locustfile's own gevent.Timeout, or its killing of a greenlet
                end.error = "timeout" if isinstance(error, gevent.Timeout) else "client"
                ledger.conclude(entry, end)
                ledger.close(entry, lost=True)
                raise
            # A locustfile has its own say on a status, and has it only on the last attempt.
            acceptable = plan.expects(end.status) or (for_locustfile and end.status < 500)
            if entry.attempt == plan.retries or (acceptable and not end.error):
                return outcome
            end.error = end.error or "status"
            ledger.conclude(entry, end, outcome.detail)
            try:
                time.sleep(plan.retry_delay_s)
            except BaseException:
                ledger.close(entry, lost=True)
                raise
            ledger.retry(entry)

    def conclude(self, outcome: Outcome, *, accepted: bool, detail: str = "") -> None:
        end = outcome.end
        if not end.error and not accepted:
            end.error = "status"
        if end.error:
            self.resume_at = self._ledger.now() + PAUSE_AFTER_ERROR_S
        self._ledger.conclude(outcome.entry, end, detail or outcome.detail)
        self._ledger.close(outcome.entry, lost=bool(end.error))

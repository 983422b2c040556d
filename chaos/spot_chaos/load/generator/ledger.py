"""One process's record of its requests: a start and exactly one outcome for each attempt."""

import time
from collections import deque
from statistics import median
from typing import Protocol

import msgspec

from spot_chaos.history.events import End, Event, Failure, RequestEnd, RequestStart
from spot_chaos.load.messages import Baseline, LoadPlan, Report, Share, ledger_source
from spot_chaos.load.warmup import NO_ANSWER, OVER_LATENCY, REFUSED, TOO_SLOW, WRONG_BODY

STREAM_PROVES_S = 1.0  # a stream is a success once it has delivered for this long
_LATEST = 64
_encode_lines = msgspec.json.Encoder().encode_lines
_DESCRIPTIONS: dict[Failure, str] = {
    "refused": REFUSED,
    "unreachable": "no route to the host",
    "connect-timeout": "no connection in time",
    "closed": NO_ANSWER,
    "cut": "an answer that was cut short",
    "timeout": "no whole answer in time",
    "body": WRONG_BODY,
    "slow": OVER_LATENCY,
    "socket-cut": "a WebSocket that ended with no close frame",
    "reported": "a reported failure",
    "client": "an error in the load generator",
}


class Closable(Protocol):
    """What an open request waits on. Closing it interrupts the request."""

    def close(self) -> None: ...


class OpenRequest:
    """An open request, and its current attempt."""

    __slots__ = (
        "attempt",
        "began",
        "client",
        "connection",
        "deadline",
        "delivered",
        "id",
        "interrupted",
        "started",
        "stream_began",
    )

    def __init__(self, number: int, client: object, now: float) -> None:
        self.id = number
        self.client = client
        self.began = self.started = now
        self.attempt = 0
        self.deadline = now
        self.delivered = 0.0  # when it last did, if the answer is a stream
        self.stream_began = 0.0
        self.connection: Closable | None = None  # while the attempt is on the wire
        self.interrupted: str | None = None

    def failure(self, *, begun: bool, vanished: bool) -> Failure | None:
        """Of an attempt whose connection ended before its answer did. A stream that the load hung up is ok."""
        if self.interrupted == "hung-up":
            return None
        if (self.interrupted or vanished) and not self.delivered:
            return "timeout"
        return "cut" if begun else "closed"


class Ledger:
    """The requests of one load process: those still open, the events not yet reported, and what the warm-up saw."""

    def __init__(self, plan: LoadPlan, share: Share) -> None:
        self._plan = plan
        self._index = share.index
        self._source = ledger_source(share.index)
        self._offset_s = share.clock_offset_s
        self._events: list[Event] = []
        self._count = 0
        self._sent = 0
        self._held = 0
        self._latest_s: deque[float] = deque(maxlen=_LATEST)
        self._lost = 0
        self._clients: set[object] = set()
        self._unproven: set[object] = set()
        self._baseline = Baseline(began=self.now())
        self._timeout_s = plan.timeout_s
        self.open: dict[int, OpenRequest] = {}
        self.hang_up_before = 0.0
        self.self_reported = False
        self.stopped = self.routed_away = False
        self.ended = False

    def now(self) -> float:
        return time.time() + self._offset_s

    def enrol(self, client: object) -> None:
        self._clients.add(client)
        self._unproven.add(client)

    def dismiss(self, client: object) -> None:
        self._clients.discard(client)
        self._unproven.discard(client)

    def warm_up(self, timeout_s: float) -> None:
        self._baseline = Baseline(began=self.now())
        self._unproven = set(self._clients)
        self._timeout_s = timeout_s

    def set_timeout(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        for entry in self.open.values():
            entry.deadline = (entry.delivered or entry.started) + timeout_s

    def begin(self, client: object) -> OpenRequest:
        self._sent += 1
        entry = self.open[self._sent] = OpenRequest(self._sent, client, self.now())
        self._start(entry)
        return entry

    def hold(self, client: object) -> OpenRequest:
        """Count as open something that may be a request, but write nothing of it. `release` undoes that."""
        self._held -= 1
        entry = self.open[self._held] = OpenRequest(self._held, client, self.now())
        entry.deadline += self._timeout_s
        return entry

    def release(self, entry: OpenRequest) -> None:
        self._time(entry, self.now(), proves=False)
        del self.open[entry.id]

    def record_past(self, end: RequestEnd, *, seconds: float, client: object = None, detail: str = "") -> None:
        """Write the start and the outcome of something that is only known now that it is over."""
        if not self.ended:
            self._sent += 1
            self._lost += bool(end.error)
            end.id, end.t = self._sent, self.now()
            entry = OpenRequest(end.id, client, end.t - seconds)
            self._start(entry)
            self.conclude(entry, end, detail)

    def note(self, event: Event) -> None:
        if not self.ended:
            event.t = self.now()
            self._add(event)

    def retry(self, entry: OpenRequest) -> None:
        entry.attempt += 1
        entry.started, entry.interrupted = self.now(), None
        self._start(entry)

    def note_delivery(self, entry: OpenRequest) -> None:
        """A stream's timeout runs from its latest delivery, and its longest gap counts as an answer's time."""
        now = self.now()
        if not entry.delivered:
            entry.stream_began = now
        self._time(entry, now, proves=now - entry.stream_began >= STREAM_PROVES_S)
        entry.delivered, entry.deadline = now, now + self._timeout_s

    def conclude(self, entry: OpenRequest, end: RequestEnd, detail: str = "") -> None:
        """Of one attempt. The request stays open until `close`."""
        self._add(end)
        if end.error is None:
            self._time(entry, end.t, proves=True)
        else:
            self.note_error(detail or _DESCRIPTIONS.get(end.error) or f"status {end.status}", entry.started)
        entry.delivered = 0.0

    def note_answer(self, entry: OpenRequest, *, kept_alive: bool, server: str) -> None:
        self._baseline.server = server[:100]
        if kept_alive:
            self._latest_s.append(self.now() - entry.started)

    def close(self, entry: OpenRequest, *, lost: bool) -> None:
        self._lost += lost
        del self.open[entry.id]

    def note_error(self, description: str, began: float) -> None:
        baseline = self._baseline
        baseline.errors[description] = baseline.errors.get(description, 0) + 1
        baseline.last_error = self.now()
        baseline.last_error_began = max(baseline.last_error_began, began)

    def interrupt_overdue(self) -> None:
        now, hang_up_before = self.now(), self.hang_up_before
        for entry in [entry for entry in self.open.values() if entry.deadline < now or entry.delivered]:
            if entry.connection and (entry.deadline < now or entry.began <= hang_up_before):
                entry.interrupted = entry.interrupted or ("timeout" if entry.deadline < now else "hung-up")
                entry.connection.close()

    def end(self) -> None:
        self._add(End(t=self.now()))
        self.ended = True

    def report(self, *, obeyed: int, stall_s: float) -> Report:
        now = self.now()
        events, self._events = self._events, []
        self._baseline.usual_s = median(self._latest_s) if self._latest_s else None
        settled = now
        for entry in self.open.values():  # oldest first
            settled = min(settled, entry.delivered or entry.began)
            if not entry.delivered:
                break
        return Report(
            index=self._index,
            t=now,
            lines=_encode_lines(events),
            obeyed=obeyed,
            ended=self.ended,
            sent=self._sent,
            lost=self._lost,
            open=len(self.open),
            oldest=next((entry.began for entry in self.open.values()), now),
            settled=settled,
            unproven=len(self._unproven),
            stall_s=stall_s,
            baseline=self._baseline,
            self_reported=self.self_reported,
        )

    def _start(self, entry: OpenRequest) -> None:
        entry.deadline = entry.started + self._timeout_s
        self._add(RequestStart(t=entry.started, id=entry.id, attempt=entry.attempt))

    def _time(self, entry: OpenRequest, now: float, *, proves: bool) -> None:
        baseline, limit_s = self._baseline, self._plan.given_timeout_s
        seconds = now - (entry.delivered or entry.started)
        if entry.began < baseline.began:
            return
        if limit_s and seconds > limit_s:
            self.note_error(TOO_SLOW, entry.started)
            return
        if seconds > baseline.slowest_s:
            baseline.slowest_s = seconds
        if proves:
            baseline.first_success = baseline.first_success or now
            self._unproven.discard(entry.client)

    def _add(self, event: Event) -> None:
        self._count += 1
        event.src, event.n = self._source, self._count
        if not isinstance(event, End):
            event.of = self._plan.workload
        self._events.append(event)

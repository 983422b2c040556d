"""Pairing each attempt's start with its outcome, and each connection with its pod."""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from spot_chaos.history.events import Connection, Failure, RequestEnd, RequestStart

AttemptId = tuple[str, int, int]

# A connection recorded further than this from a socket's opening is another use of the same port.
SAME_CONNECTION_S = 2.0
CONNECT_ERRORS = ("refused", "unreachable", "connect-timeout")
UNANSWERED = ("closed", "cut", "timeout")


class Attempt(Struct, kw_only=True, gc=False):
    """An attempt that was not ok. The last three fields are filled in once the whole history is known."""

    id: AttemptId
    start: float
    end: float
    error: Failure
    status: int
    port: int
    opened: float
    reused: bool
    idempotent: bool
    streaming: bool
    pod: str | None = None
    inferred: bool = False  # the pod follows from the times, for want of a recorded connection
    resendable: bool = False

    @property
    def number(self) -> int:
        return self.id[2]

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def was_not_accepted(self) -> bool:
        """A new connection that met no listener, or was reset in the listener's queue."""
        return self.error in CONNECT_ERRORS or (self.error == "closed" and not self.reused)

    @property
    def met_a_closing_connection(self) -> bool:
        return self.reused and self.error == "closed"


class Attempts:
    """The ok attempts run to millions, so they are kept as columns."""

    def __init__(self) -> None:
        self.starts, self.ends, self.opened = array("d"), array("d"), array("d")
        self.ports = array("H")
        self.bad: list[Attempt] = []
        self._retries: set[AttemptId] = set()
        self._lone_starts: dict[AttemptId, float] = {}
        self._lone_ends: dict[AttemptId, RequestEnd] = {}

    def add_start(self, event: RequestStart) -> None:
        key = (event.src, event.id, event.attempt)
        if event.attempt:
            self._retries.add(key)
        if self._lone_ends and key in self._lone_ends:
            self._lone_starts[key] = event.t
            self.add_end(self._lone_ends.pop(key))
        else:
            self._lone_starts[key] = event.t

    def add_end(self, event: RequestEnd) -> None:
        key = (event.src, event.id, event.attempt)
        start = self._lone_starts.pop(key, None)
        if start is None:
            self._lone_ends[key] = event
        elif event.error is None:
            self.starts.append(start)
            self.ends.append(event.t)
            self.opened.append(event.opened or start)
            self.ports.append(event.port & 0xFFFF)
        else:
            self.bad.append(
                Attempt(
                    id=(sys.intern(event.src), event.id, event.attempt),
                    start=start,
                    end=event.t,
                    error=event.error,
                    status=event.status,
                    port=event.port,
                    opened=event.opened or start,
                    reused=bool(event.opened),
                    idempotent=event.idempotent,
                    streaming=event.streaming,
                )
            )

    @property
    def unpaired(self) -> int:
        return len(self._lone_starts) + len(self._lone_ends)

    def was_retried(self, attempt: Attempt) -> bool:
        source, request, number = attempt.id
        return (source, request, number + 1) in self._retries

    def ok(self) -> Iterator[tuple[float, float, int, float]]:
        """The start, the end, the client's port and the opening of the connection."""
        return zip(self.starts, self.ends, self.ports, self.opened, strict=True)


class Connections:
    def __init__(self) -> None:
        self._uses: defaultdict[int, list[tuple[float, str]]] = defaultdict(list)
        self.latest: dict[str, float] = {}

    def add(self, event: Connection) -> None:
        self._uses[event.port].append((event.t, sys.intern(event.pod)))
        if event.t > self.latest.get(event.pod, 0):
            self.latest[event.pod] = event.t

    def sort(self) -> None:
        for uses in self._uses.values():
            uses.sort()

    def pod_of(self, port: int, opened: float) -> str | None:
        uses = self._uses.get(port)
        if not port or not uses:
            return None
        index = bisect_left(uses, (opened, ""))
        if index == len(uses) or (index and opened - uses[index - 1][0] < uses[index][0] - opened):
            index -= 1
        t, pod = uses[index]
        return pod if abs(t - opened) <= SAME_CONNECTION_S else None

"""Pairing each attempt's start with its outcome, and each connection with its pod."""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct

from spot_chaos.history.events import Connection, Failure, RequestEnd, RequestStart

AttemptId = tuple[str, int, int]

# A connection recorded further than this from a socket's opening is another use of the same port.
SAME_CONNECTION_S = 2.0
CONNECT_ERRORS = ("refused", "unreachable", "connect-timeout")
UNANSWERED = ("closed", "cut", "timeout", "socket-cut")


class Attempt(Struct, kw_only=True, gc=False):
    """An attempt that was not ok. Its pod is filled in once the whole history is known."""

    id: AttemptId
    start: float
    end: float
    error: Failure
    status: int
    port: int
    opened: float
    reused: bool
    idempotent: bool
    streaming: bool = False
    unread: bool = False
    grpc_status: int = 0
    pod: str | None = None
    inferred: bool = False  # the pod follows from the times, for want of a recorded connection
    resendable: bool = False

    @property
    def number(self) -> int:
        return self.id[2]

    @property
    def described(self) -> str:
        if self.error != "status":
            return self.error
        return f"gRPC status {self.grpc_status}" if self.grpc_status else f"status {self.status}"

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def was_not_accepted(self) -> bool:
        """A new connection that met no listener, or was reset in the listener's queue."""
        return self.error in CONNECT_ERRORS or (self.error == "closed" and not self.reused)

    @property
    def was_never_read(self) -> bool:
        """The kernel resets a new connection whose request nobody has read."""
        return self.error == "closed" and self.unread and not self.reused

    @property
    def met_a_closing_connection(self) -> bool:
        return self.reused and self.error == "closed"


class Attempts:
    """Every attempt of the load. The ok ones run to millions, so they are kept as columns, and named by their row."""

    def __init__(self) -> None:
        self.starts, self.ends, self.opened = array("d"), array("d"), array("d")
        self.ports = array("H")
        self.redirects: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))  # the rows of each status
        self.unsized_rows, self.unsized_lengths = array("I"), array("Q")
        self.ended_streams: list[tuple[float, float, int, float]] = []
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
            if event.status >= 300 or event.unsized or event.streamed:
                self._note_unusual(event, start)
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
                    unread=event.unread,
                    grpc_status=event.grpc_status,
                    resendable=event.resendable,
                )
            )

    def _note_unusual(self, event: RequestEnd, start: float) -> None:
        if 300 <= event.status < 400:
            self.redirects[event.status].append(len(self.starts))
        if 0 < event.unsized < 1 << 63:
            self.unsized_rows.append(len(self.starts))
            self.unsized_lengths.append(event.unsized - 1)
        if event.streamed:
            self.ended_streams.append((start, event.t, event.port, event.opened or start))

    def reject(self, errors: dict[int, tuple[Failure, int]]) -> None:
        """Turn these rows into lost attempts, each with its error and status. Other rows get new numbers."""
        if not errors:
            return
        in_order = sorted(errors, key=lambda row: (self.ends[row], self.starts[row], self.ports[row]))
        for number, row in enumerate(in_order):
            (error, status), start, opened = errors[row], self.starts[row], self.opened[row]
            self.bad.append(
                Attempt(
                    id=("", number, 0),
                    start=start,
                    end=self.ends[row],
                    error=error,
                    status=status,
                    port=self.ports[row],
                    opened=opened,
                    reused=opened != start,
                    idempotent=False,
                )
            )
        self.bad.sort(key=lambda attempt: (attempt.end, attempt.id))

        def kept[T: (int, float)](column: array[T]) -> array[T]:
            return array(column.typecode, (value for row, value in enumerate(column) if row not in errors))

        self.starts, self.ends, self.opened = kept(self.starts), kept(self.ends), kept(self.opened)
        self.ports = kept(self.ports)

    def accept(self, is_ok: Callable[[Attempt], bool]) -> None:
        """Turn these lost attempts into rows."""
        accepted = {each.id: each for each in self.bad if is_ok(each)}
        self.bad = [each for each in self.bad if each.id not in accepted]
        for each in accepted.values():
            self.starts.append(each.start)
            self.ends.append(each.end)
            self.opened.append(each.opened)
            self.ports.append(each.port & 0xFFFF)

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
    """The pod that each connection went to, by the client's port and the time. Ports are used again."""

    def __init__(self) -> None:
        self._uses: defaultdict[int, tuple[array[float], array[int]]] = defaultdict(lambda: (array("d"), array("I")))
        self._numbers: dict[str, int] = {}
        self._pods: list[str] = []
        self.latest: dict[str, float] = {}

    def add(self, event: Connection) -> None:
        times, pods = self._uses[event.port]
        times.append(event.t)
        pods.append(self._numbers.setdefault(event.pod, len(self._numbers)))
        if event.t > self.latest.get(event.pod, 0):
            self.latest[event.pod] = event.t

    def sort(self) -> None:
        self._pods = list(self._numbers)
        for port, (times, pods) in self._uses.items():
            uses = sorted(zip(times, pods, strict=True), key=lambda use: (use[0], self._pods[use[1]]))
            self._uses[port] = array("d", (t for t, _ in uses)), array("I", (pod for _, pod in uses))

    def pod_of(self, port: int, opened: float) -> str | None:
        if not port or port not in self._uses:
            return None
        times, pods = self._uses[port]
        index = bisect_left(times, opened)
        if index == len(times) or (index and opened - times[index - 1] < times[index] - opened):
            index -= 1
        return self._pods[pods[index]] if abs(times[index] - opened) <= SAME_CONNECTION_S else None

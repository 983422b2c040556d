"""What a protocol must do, and the steps that are the same in all."""

import re
import ssl
from collections.abc import Callable
from typing import Protocol

from spot_chaos.history.events import Failure, RequestEnd
from spot_chaos.load.generator.attended import AttendedSocket
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.sockets import Socket, connect_failure
from spot_chaos.load.messages import Destination, LoadPlan
from spot_chaos.load.warmup import BAD_CERTIFICATE, BAD_TLS

SEARCHED_BYTES = 1 << 20  # of a body, by --expect-body


class ConnectionPool[C: Socket]:
    """One client's idle connections. A `fresh` client keeps none, and opens one for each request."""

    __slots__ = ("_idle", "_reserved", "fresh")

    def __init__(self, *, fresh: bool) -> None:
        self.fresh = fresh
        self._idle: list[C] = []
        self._reserved: C | None = None

    def take(self, entry: OpenRequest) -> C | None:
        """A retry never gets one."""
        if entry.attempt or not self.reserve():
            return None
        connection, self._reserved = self._reserved, None
        return connection

    def reserve(self) -> bool:
        """Whether `take` will give a connection, even if its server closes it meanwhile."""
        while self._idle and not self._reserved:
            connection = self._idle.pop()
            if connection.is_usable():
                self._reserved = connection
            else:
                connection.hang_up()
        return self._reserved is not None

    def keep(self, connection: C) -> None:
        self._idle.append(connection)

    def hang_up(self) -> None:
        while self._idle:
            self._idle.pop().hang_up()


class Transport[C: Socket](Protocol):
    """Sends the plan's request in one protocol. The clients of a process share one."""

    def attempt(self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[C]) -> str:
        """Send it exactly once, and fill in `end`. Returns words for an error that `end` does not explain.

        While it waits, `entry.connection` must be its connection: the ledger closes that to interrupt it.
        """


def connect(connection: Socket, target: Destination, entry: OpenRequest, end: RequestEnd) -> str:
    """Try each address in turn. If none answers, sets `end.error`, and may return words for it."""
    errors = []
    for address in target.addresses:
        try:
            connection.open(target, address)
        except OSError as error:
            errors.append(error)
            connection.close()
        else:
            return ""
        if entry.interrupted:
            break
    # That this machine lacks IPv6, say, must not hide that another address refused.
    telling = min(errors, key=lambda error: connect_failure(error) == "client")
    end.error = "connect-timeout" if entry.interrupted else connect_failure(telling)
    if isinstance(telling, ssl.SSLError):
        return BAD_CERTIFICATE if isinstance(telling, ssl.SSLCertVerificationError) else BAD_TLS
    return f"the error {telling.strerror!r}" if end.error == "client" else ""


def talk_on_connection[C: AttendedSocket](
    target: Destination,
    ledger: Ledger,
    entry: OpenRequest,
    end: RequestEnd,
    pool: ConnectionPool[C],
    *,
    new: Callable[[], C],
    talk: Callable[[C], None],
    is_answered: Callable[[], bool],
) -> tuple[C, str]:
    """Talk on an idle connection or a new one, and then keep it or hang up.

    Sets `end.error` only if there is no connection, and then returns the words of `connect`.
    """
    reused = pool.take(entry)
    connection = entry.connection = reused or new()
    end.opened = reused.opened if reused else 0.0
    try:
        if not reused:
            detail = connect(connection, target, entry, end)
            if end.error:
                return connection, detail
            connection.attend()
        talk(connection)
    finally:
        entry.connection = None
        end.t, end.port = ledger.now(), connection.port
        if is_answered() and not pool.fresh:
            pool.keep(connection)
        else:
            connection.hang_up()
    return connection, ""


def check_answer(
    plan: LoadPlan, ledger: Ledger, entry: OpenRequest, body: bytes | bytearray, *, kept_alive: bool, server: str
) -> Failure | None:
    """What is wrong with a whole answer of an expected status. One that is right joins the baseline."""
    if plan.expect_body and not re.search(plan.expect_body, body.decode(errors="replace")):
        return "body"
    if plan.max_latency_s and not entry.delivered and ledger.now() - entry.started > plan.max_latency_s:
        return "slow"
    ledger.note_answer(entry, kept_alive=kept_alive and not entry.delivered, server=server)
    return None

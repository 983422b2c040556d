"""A client: its idle connections, and the attempts and retries of each request that it sends."""

import errno
import socket
import ssl
import time
from contextlib import suppress
from typing import NamedTuple

import gevent  # type: ignore[import-untyped]
from gevent.event import Event  # type: ignore[import-untyped]
from geventhttpclient.errors import HTTPParseError

from spot_chaos.history.events import Failure, RequestEnd
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.wire import Request, Response, Socket, connect_failure
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import BAD_CERTIFICATE, BAD_TLS, MALFORMED

PAUSE_AFTER_ERROR_S = 0.2
STREAM_PROVES_S = 1.0  # a stream is a success once it has delivered for this long
SEARCHED_BYTES = 1 << 20  # of a body, by --expect-body
_NEVER = Event()


class Outcome(NamedTuple):
    """A request's last attempt, not yet in the ledger. `end.error` says nothing yet of the status."""

    entry: OpenRequest
    end: RequestEnd
    answer: Response
    detail: str


class Client:
    """One simulated client. A `fresh` one opens a connection for each request, and the others keep theirs."""

    __slots__ = ("_idle", "_ledger", "_plan", "dismissed", "fresh", "resume_at")

    def __init__(self, plan: LoadPlan, ledger: Ledger, *, fresh: bool) -> None:
        self._plan = plan
        self._ledger = ledger
        self._idle: list[Socket] = []
        self.fresh = fresh
        self.dismissed = False
        self.resume_at = 0.0

    def hang_up(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def call(self, request: Request) -> None:
        outcome = self.send(request, for_locustfile=False)
        self.conclude(outcome, accepted=self._plan.expects(outcome.end.status))

    def send(self, request: Request, *, for_locustfile: bool) -> Outcome:
        """The caller must `conclude` the outcome. Once the load has stopped, this never returns."""
        plan, ledger = self._plan, self._ledger
        if ledger.stopped:
            _NEVER.wait()
        entry = ledger.begin(self)
        while True:
            end = RequestEnd(id=entry.id, attempt=entry.attempt, idempotent=request.idempotent)
            try:
                outcome = self._attempt(entry, end, request, keep_body=for_locustfile)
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

    def _attempt(self, entry: OpenRequest, end: RequestEnd, request: Request, *, keep_body: bool) -> Outcome:
        answer, detail = Response(request.method), ""
        reused = None if request.fresh or entry.attempt else self._take_idle()
        connection = entry.connection = reused or Socket(entry.started)
        end.opened = reused.opened if reused else 0.0
        try:
            sock = connection.sock or self._connect(entry, connection)
        except OSError as error:
            end.error = "connect-timeout" if entry.interrupted else connect_failure(error)
            if isinstance(error, ssl.SSLError):
                detail = BAD_CERTIFICATE if isinstance(error, ssl.SSLCertVerificationError) else BAD_TLS
            elif end.error == "client":
                detail = f"the error {error.strerror!r}"
        else:
            end.error = self._exchange(entry, sock, request, answer, keep_body=keep_body)
            end.unread = end.error == "closed" and connection.sock is not None and connection.was_reset()
            detail = MALFORMED if answer.malformed else ""
            if not end.error and answer.is_whole:
                end.unsized, end.streamed = answer.unsized, bool(entry.delivered)
                end.error = self._flaw(entry, answer)
        finally:
            entry.connection = None
            if request.fresh or not answer.is_whole or answer.should_close() or not connection.sock:
                connection.close(reset=request.fresh and answer.is_whole)
            else:
                self._idle.append(connection)
            end.t, end.port = self._ledger.now(), connection.port
            end.status, end.streaming = answer.status, answer.is_open_ended
        return Outcome(entry, end, answer, detail)

    def _flaw(self, entry: OpenRequest, answer: Response) -> Failure | None:
        """What is wrong with a whole answer, other than its status."""
        plan = self._plan
        if not plan.expects(answer.status):
            return None
        if plan.expect_body and not answer.body_has(plan.expect_body):
            return "body"
        if plan.max_latency_s and not entry.delivered and self._ledger.now() - entry.started > plan.max_latency_s:
            return "slow"
        kept_alive = not (entry.delivered or answer.should_close())
        self._ledger.note_answer(entry, kept_alive=kept_alive, server=str(answer.get("server", "")))
        return None

    def _take_idle(self) -> Socket | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.is_usable():
                return connection
            connection.close()
        return None

    def _connect(self, entry: OpenRequest, connection: Socket) -> socket.socket:
        """Each address in turn. That this machine lacks IPv6, say, must not hide that another address refused."""
        errors = []
        for address in self._plan.target.addresses:
            try:
                return connection.open(self._plan.target, address)
            except OSError as error:
                errors.append(error)
                connection.close()
            if entry.interrupted:
                break
        raise min(errors, key=lambda error: connect_failure(error) == "client")

    def _exchange(
        self, entry: OpenRequest, sock: socket.socket, request: Request, answer: Response, *, keep_body: bool
    ) -> Failure | None:
        begun, vanished, stream_began = False, False, 0.0
        try:
            with suppress(ConnectionError):  # a server may answer before it has read the whole body
                sock.sendall(request.data)
            while True:
                data = sock.recv(16384)
                answer.feed(data)
                if not data or answer.is_whole:
                    break
                begun = True
                if not keep_body:
                    answer.drop_body(keeping=SEARCHED_BYTES if self._plan.expect_body else 0)
                if stream_began or answer.is_stream:
                    stream_began = stream_began or self._ledger.now()
                    self._ledger.note_delivery(entry, proves=self._ledger.now() - stream_began >= STREAM_PROVES_S)
                time.sleep(0)  # an answer that never makes us wait must not hold up the other clients
        except HTTPParseError:
            answer.malformed = bool(data) and not answer.status
            begun = begun or bool(data)
        except OSError as error:
            vanished = error.errno in (errno.ETIMEDOUT, errno.EHOSTUNREACH)
        if answer.is_whole or entry.interrupted == "hung-up":
            return None
        if (entry.interrupted or vanished) and not stream_began:
            return "timeout"
        return "cut" if begun else "closed"

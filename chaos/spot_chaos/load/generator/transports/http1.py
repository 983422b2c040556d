"""HTTP/1.1, which also carries the requests of a locustfile's HttpUser and FastHttpUser."""

import time
from contextlib import suppress

from geventhttpclient.errors import HTTPParseError

from spot_chaos.history.events import Failure, RequestEnd
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.sockets import Socket, has_vanished
from spot_chaos.load.generator.transports.base import SEARCHED_BYTES, ConnectionPool, check_answer, connect
from spot_chaos.load.generator.wire import Request, Response
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import MALFORMED


class Http1:
    """Sends HTTP/1.1 requests, one at a time on a connection."""

    def __init__(self, plan: LoadPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self._requests = {
            fresh: Request.build(plan.target, plan.method, plan.path, plan.headers.items(), plan.body, fresh=fresh)
            for fresh in (False, True)
        }

    def attempt(self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[Socket]) -> str:
        request = self._requests[pool.fresh]
        return self.exchange(entry, end, pool, request, Response(request.method))

    def exchange(
        self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[Socket], request: Request, answer: Response
    ) -> str:
        """An attempt at any request, whose answer the caller can then read."""
        plan, ledger = self._plan, self._ledger
        reused = None if request.fresh else pool.take(entry)
        connection = entry.connection = reused or Socket(entry.started)
        end.opened, end.idempotent = reused.opened if reused else 0.0, request.idempotent
        try:
            detail = "" if reused else connect(connection, plan.target, entry, end)
            if end.error:
                return detail
            end.error = self._talk(entry, connection, request, answer)
            end.unread = end.error == "closed" and connection.sock is not None and connection.was_reset()
            if not end.error and answer.is_whole:
                end.unsized, end.streamed = answer.unsized, bool(entry.delivered)
                if plan.expects(answer.status):
                    kept_alive, server = not answer.should_close(), str(answer.get("server", ""))
                    end.error = check_answer(plan, ledger, entry, answer.body, kept_alive=kept_alive, server=server)
            return MALFORMED if answer.malformed else ""
        finally:
            entry.connection = None
            if request.fresh or not answer.is_whole or answer.should_close() or not connection.sock:
                connection.close(reset=request.fresh and answer.is_whole)
            else:
                pool.keep(connection)
            end.t, end.port = ledger.now(), connection.port
            end.status, end.streaming = answer.status, answer.is_open_ended

    def _talk(self, entry: OpenRequest, connection: Socket, request: Request, answer: Response) -> Failure | None:
        sock, begun, vanished = connection.sock, False, False
        assert sock
        try:
            with suppress(ConnectionError):  # a server may answer before it has read the whole body
                sock.sendall(request.data)
            while True:
                data = sock.recv(16384)
                answer.feed(data)
                if not data or answer.is_whole:
                    break
                begun = True
                answer.trim_body(keeping=SEARCHED_BYTES if self._plan.expect_body else 0)
                if entry.delivered or answer.is_stream:
                    self._ledger.note_delivery(entry)
                time.sleep(0)  # an answer that never makes us wait must not hold up the other clients
        except HTTPParseError:
            answer.malformed = bool(data) and not answer.status
            begun = begun or bool(data)
        except OSError as error:
            vanished = has_vanished(error)
        return None if answer.is_whole else entry.failure(begun=begun, vanished=vanished)

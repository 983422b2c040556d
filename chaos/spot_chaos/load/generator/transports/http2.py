"""HTTP/2: by prior knowledge on a plain connection, and by ALPN on TLS."""

from collections.abc import Sequence

from geventhttpclient.client import is_idempotent

from spot_chaos.history.events import RequestEnd
from spot_chaos.load.generator.h2_connection import Http2Answer, Http2Connection
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.transports.base import SEARCHED_BYTES, ConnectionPool, check_answer, talk_on_connection
from spot_chaos.load.generator.wire import STREAM_TYPES
from spot_chaos.load.http2_bytes import Fields, request_fields
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import GRPC_ANSWER, NOT_HTTP2


class _HttpAnswer(Http2Answer):
    """An HTTP answer that keeps only the start of its body, and tells the ledger when a stream delivers."""

    def __init__(self, ledger: Ledger, entry: OpenRequest, kept_bytes: int) -> None:
        super().__init__()
        self._ledger, self._entry, self._kept_bytes = ledger, entry, kept_bytes

    @property
    def is_open_ended(self) -> bool:
        return bool(self.fields) and not self.whole and b"content-length" not in self.fields

    def feed(self, data: bytes) -> None:
        self.body += data[: self._kept_bytes - len(self.body)]
        if self.is_open_ended and self.field(b"content-type").lower().startswith(STREAM_TYPES) and self.status < 300:
            self._ledger.note_delivery(self._entry)


class Http2:
    """Sends HTTP/2 requests, one at a time on a connection."""

    def __init__(self, plan: LoadPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        length = {"content-length": str(len(plan.body))} if plan.body else {}
        self._fields = request_fields(plan.target, plan.method, plan.path, {"accept": "*/*", **plan.headers, **length})
        self._idempotent = is_idempotent(plan.method)

    def attempt(self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[Http2Connection]) -> str:
        plan, ledger = self._plan, self._ledger
        answer = _HttpAnswer(ledger, entry, SEARCHED_BYTES if plan.expect_body else 0)
        detail = send_on_stream(plan, ledger, entry, end, pool, self._fields, plan.body, answer)
        end.idempotent, end.streaming = self._idempotent, answer.is_open_ended
        if answer.whole and answer.field(b"grpc-status") not in ("", "0"):  # its errors come with status 200
            end.error = "status"
            return GRPC_ANSWER
        if answer.whole and plan.expects(answer.status):
            server = answer.field(b"server")
            end.error = check_answer(plan, ledger, entry, answer.body, kept_alive=not pool.fresh, server=server)
        return detail


def send_on_stream(
    plan: LoadPlan,
    ledger: Ledger,
    entry: OpenRequest,
    end: RequestEnd,
    pool: ConnectionPool[Http2Connection],
    fields: Sequence[Fields],
    body: bytes,
    answer: Http2Answer,
) -> str:
    """An attempt, as far as HTTP/2 itself can judge it: `end.error` is set only where the answer is not whole."""
    try:
        connection, detail = talk_on_connection(
            plan.target,
            ledger,
            entry,
            end,
            pool,
            new=lambda: Http2Connection(entry.started, single_use=pool.fresh),
            talk=lambda connection: connection.exchange(fields, body, answer),
            is_answered=lambda: answer.whole,
        )
    finally:
        end.status = answer.status
    if end.error:
        return detail
    if answer.whole:
        end.streamed = bool(entry.delivered)
    elif connection.crash:
        end.error = "client"
        return f"{type(connection.crash).__name__} in the load generator"
    elif answer.refused:
        end.error, end.resendable = "closed", True
    else:
        end.error = entry.failure(begun=bool(answer.fields) or connection.malformed, vanished=connection.vanished)
    return NOT_HTTP2 if connection.malformed else ""

"""gRPC's unary calls and server streams, as HTTP/2 streams.

grpcio cannot carry a ledger: it hides its sockets, and its status does not say whether the server took the call.
"""

from spot_chaos.history.events import RequestEnd
from spot_chaos.load.generator.h2_connection import Http2Answer, Http2Connection
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.transports.base import SEARCHED_BYTES, ConnectionPool, check_answer
from spot_chaos.load.generator.transports.http2 import send_on_stream
from spot_chaos.load.http2_bytes import GRPC_HEADERS, grpc_frame, request_fields, take_grpc_messages
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import NOT_GRPC, grpc_error
lazy from spot_chaos.load.grpc_schema import GrpcMethod


class _Replies(Http2Answer):
    """The messages of one call. With no schema, the second one shows that the call is a stream."""

    def __init__(self, ledger: Ledger, entry: OpenRequest, *, streams: bool, kept_bytes: int) -> None:
        super().__init__()
        self._ledger, self._entry = ledger, entry
        self._count, self._room = int(streams), kept_bytes
        self.kept: list[bytes] = []

    @property
    def is_grpc(self) -> bool:
        return self.field(b"content-type").startswith("application/grpc")

    def feed(self, data: bytes) -> None:
        if not (data and self.is_grpc):
            return
        self.body += data
        for message in take_grpc_messages(self.body):
            self._count += 1
            if self._room > 0:
                self._room -= len(message) + 1
                self.kept.append(message)
        if self._count > 1:
            self._ledger.note_delivery(self._entry)


class Grpc:
    """Calls one gRPC method with one message. A call is ok if it ends with the status OK."""

    def __init__(self, plan: LoadPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self._method = GrpcMethod(plan.grpc_schema, plan.path) if plan.grpc_schema else None
        self._fields = request_fields(plan.target, "POST", plan.path, GRPC_HEADERS | plan.headers)
        self._body = grpc_frame(self._method.request(plan.body) if self._method else b"")

    def attempt(self, entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[Http2Connection]) -> str:
        plan, ledger, method = self._plan, self._ledger, self._method
        kept_bytes = SEARCHED_BYTES if plan.expect_body else 0
        replies = _Replies(ledger, entry, streams=bool(method and method.streams), kept_bytes=kept_bytes)
        detail = send_on_stream(plan, ledger, entry, end, pool, self._fields, self._body, replies)
        end.idempotent, end.streaming = False, bool(entry.delivered) and not replies.whole
        if not replies.whole:
            return detail
        code = replies.field(b"grpc-status")
        if code.isdecimal() and len(code) < 10 and int(code):
            end.error, end.grpc_status = "status", int(code)
            return grpc_error(end.grpc_status)
        if replies.status != 200 or not replies.is_grpc:
            end.error = "status"
            return NOT_GRPC if replies.status < 300 else ""
        if code != "0" or replies.body:  # no status came, or it came within a message
            end.error = "cut"
        else:
            text = "\n".join(map(method.as_json, replies.kept)).encode() if method else b""
            end.error = check_answer(plan, ledger, entry, text, kept_alive=not pool.fresh, server="")
        return ""

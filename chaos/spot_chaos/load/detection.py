"""Finding out what a port speaks, once the load has had no success there."""

import socket
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress

from h2.connection import H2Connection
from h2.events import ResponseReceived
from h2.exceptions import ProtocolError

from spot_chaos.load.http2_bytes import GRPC_HEADERS, grpc_frame, quoted, request_fields, starts_with_settings
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.warmup import NOT_UPGRADED

PROBE_S = 2.0
_NO_SUCH_METHOD = "/spot_chaos.Probe/Nothing"
_UPGRADE = {
    "connection": "Upgrade",
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "c3BvdC1jaGFvcy1wcm9iZQ==",
}
# A proxy gives these for any protocol, so they leave open what is behind it.
_TELLS_NOTHING = ("status 401", "status 403", "status 429", "status 5", "gRPC status")


def right_protocol(plan: LoadPlan, errors: Iterable[str]) -> str | None:
    """The protocol to choose, if the plan's is plainly not the port's. `errors` are the warm-up's."""
    errors = list(errors)
    if plan.locustfile or any(error.startswith(_TELLS_NOTHING) for error in errors):
        return None
    status_line = _probe(plan, "http/1.1", _upgrade)
    http1, websocket = status_line.startswith(b"HTTP/1."), status_line[8:13].strip() == b"101"
    if websocket or (http1 and plan.protocol == "websocket" and NOT_UPGRADED not in errors):
        return None if plan.protocol == "websocket" else "websocket"
    http2 = _probe(plan, "h2", _call)
    grpc = http2.startswith(b"application/grpc")
    spoken = {"grpc": grpc, "http1": http1, "http2": bool(http2) and (http1 or not grpc)}
    if spoken.get(plan.protocol):
        return None
    return next((protocol for protocol, speaks in spoken.items() if speaks), None)


def _probe(plan: LoadPlan, alpn: str, talk: Callable[[LoadPlan, socket.socket], bytes]) -> bytes:
    target = plan.target
    for address in target.addresses:
        with suppress(OSError, ProtocolError), socket.create_connection((address, target.port), PROBE_S) as plain:
            if not target.tls:
                return talk(plan, plain)
            context = ssl.create_default_context()
            context.set_alpn_protocols([alpn])
            with context.wrap_socket(plain, server_hostname=target.host) as secured:
                return talk(plan, secured)
    return b""


def _upgrade(plan: LoadPlan, sock: socket.socket) -> bytes:
    """The start of the answer to a WebSocket handshake, which to any other HTTP/1.1 server is a GET."""
    given = {name.lower(): value for name, value in plan.headers.items()}
    headers = {"host": plan.target.authority, "user-agent": "spot-chaos"} | given | _UPGRADE
    lines = [f"GET {quoted(plan.path)} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    sock.sendall("\r\n".join(lines).encode(errors="surrogateescape"))
    with sock.makefile("rb") as answer:
        return answer.read(13)


def _call(plan: LoadPlan, sock: socket.socket) -> bytes:
    """The content type that a gRPC call gets, or `none`. Empty where the server does not speak HTTP/2."""
    h2 = H2Connection()
    h2.initiate_connection()
    h2.send_headers(1, request_fields(plan.target, "POST", _NO_SUCH_METHOD, plan.headers | GRPC_HEADERS))
    h2.send_data(1, grpc_frame(b""), end_stream=True)
    sock.sendall(h2.data_to_send())
    data = sock.recv(65536)
    if not starts_with_settings(data):
        return b""
    for _ in range(20):
        for event in h2.receive_data(data):
            if isinstance(event, ResponseReceived):
                return dict(event.headers).get(b"content-type") or b"none"
        sock.sendall(h2.data_to_send())
        data = sock.recv(65536)
    return b""

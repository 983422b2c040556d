"""One HTTP exchange on one connection, with FastHttpUser's parser.

Locust's own clients resend unasked, hide the socket and time out by the read, so a ledger cannot stand on them.
"""

import errno
import re
import select
import socket
import ssl
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from gevent.monkey import get_original  # type: ignore[import-untyped]
from geventhttpclient.client import is_idempotent
from geventhttpclient.response import HTTPResponse, HTTPSocketResponse

from spot_chaos.history.events import Failure
from spot_chaos.load.messages import Destination

_poll = get_original("select", "poll")
_NO_LINGER = struct.pack("ii", 1, 0)
_STREAMS = ("text/event-stream", "application/x-ndjson")
_CONNECT_FAILURES: dict[int | None, Failure] = {
    errno.ECONNREFUSED: "refused",
    errno.ECONNRESET: "refused",
    errno.ETIMEDOUT: "connect-timeout",
    errno.EHOSTUNREACH: "unreachable",
    errno.EHOSTDOWN: "unreachable",
    errno.ENETUNREACH: "unreachable",
}


class Request(NamedTuple):
    method: str
    idempotent: bool
    fresh: bool
    data: bytes

    @classmethod
    def build(
        cls,
        target: Destination,
        method: str,
        path: str,
        headers: Iterable[tuple[str, str]],
        body: bytes,
        *,
        fresh: bool,
    ) -> Request:
        """Of two headers with one name, the later counts."""
        named = [("Host", target.authority), ("User-Agent", "spot-chaos"), ("Accept", "*/*"), *headers]
        if fresh:
            named.append(("Connection", "close"))
        lines = {name.lower(): f"{name}: {value}\r\n" for name, value in named}
        lines.pop("transfer-encoding", None)
        has_length = body or method in ("POST", "PUT", "PATCH")
        lines["content-length"] = f"Content-Length: {len(body)}\r\n" if has_length else ""
        path = quote(path, safe="!$%&'()*+,/:;=?@[]", errors="surrogateescape")
        head = f"{method} {path} HTTP/1.1\r\n{''.join(lines.values())}\r\n".encode(errors="surrogateescape")
        return cls(method, is_idempotent(method), "close" in lines.get("connection", "").lower(), head + body)


class Response(HTTPSocketResponse):
    """Fed from outside. Once whole, it can be read like any answer of FastHttpUser's."""

    _sent_request = ""

    def __init__(self, method: str) -> None:
        HTTPResponse.__init__(self, method)
        self._sock = None
        self.block_size = self.DEFAULT_BLOCK_SIZE
        self._dropped = 0
        self.malformed = False

    @property
    def status(self) -> int:
        """0 until the final answer's head is whole."""
        return code if self.headers_complete and (code := self.get_code()) >= 200 else 0

    @property
    def is_whole(self) -> bool:
        return self.message_complete and self.get_code() >= 200

    @property
    def is_open_ended(self) -> bool:
        return bool(self.status) and not self.message_complete and "content-length" not in self

    @property
    def is_stream(self) -> bool:
        kind = str(self.get("content-type", "")).lower()
        return self.is_open_ended and self.status < 300 and kind.startswith(_STREAMS)

    @property
    def unsized(self) -> int:
        """As RequestEnd has it."""
        delimited = "content-length" in self or "transfer-encoding" in self or not self.should_close()
        return 0 if delimited or not self.status else self._dropped + len(self._body_buffer) + 1

    def body_has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._body_buffer.decode(errors="replace")))

    def drop_body(self, *, keeping: int) -> None:
        """All but its first bytes."""
        self._dropped += max(len(self._body_buffer) - keeping, 0)
        del self._body_buffer[keeping:]


class Socket:
    __slots__ = ("opened", "port", "sock")

    def __init__(self, opened: float) -> None:
        self.opened = opened
        self.port = 0
        self.sock: socket.socket | None = None

    def open(self, target: Destination, address: str) -> socket.socket:
        self.sock = sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.connect((address, target.port))
        self.port = sock.getsockname()[1]
        if target.tls:
            self.sock = sock = _tls().wrap_socket(sock, server_hostname=target.host, do_handshake_on_connect=False)
            sock.do_handshake()
        return sock

    def is_usable(self) -> bool:
        """An idle connection has nothing to read, unless the server has closed it."""
        poller = _poll()
        poller.register(self.sock, select.POLLIN)
        return not poller.poll(0)

    def was_reset(self) -> bool:
        """Also just after an orderly close, which is how a server's kernel answers a request that came too late."""
        poller = _poll()
        poller.register(self.sock, 0)
        return bool(poller.poll(0))

    def close(self, *, reset: bool = False) -> None:
        """Also wakes whoever waits on it, with an OSError. A reset keeps the port out of TIME_WAIT."""
        if sock := self.sock:
            self.sock = None
            with suppress(OSError):
                self.port = self.port or sock.getsockname()[1]
                if reset:
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
            sock.close()


def connect_failure(error: OSError) -> Failure:
    return "refused" if isinstance(error, ssl.SSLError) else _CONNECT_FAILURES.get(error.errno, "client")


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()

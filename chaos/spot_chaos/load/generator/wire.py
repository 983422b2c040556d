"""HTTP/1.1 requests and answers as bytes, with FastHttpUser's parser.

Locust's own clients resend unasked, hide the socket and time out by the read, so a ledger cannot stand on them.
"""

from collections.abc import Iterable
from typing import NamedTuple

from geventhttpclient.client import is_idempotent
from geventhttpclient.response import HTTPResponse, HTTPSocketResponse

from spot_chaos.load.http2_bytes import quoted
from spot_chaos.load.messages import Destination

STREAM_TYPES = ("text/event-stream", "application/x-ndjson")


class Request(NamedTuple):
    """An HTTP/1.1 request, ready to send. A `fresh` one asks the server to close the connection after it."""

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
        head = f"{method} {quoted(path)} HTTP/1.1\r\n{''.join(lines.values())}\r\n".encode(errors="surrogateescape")
        return cls(method, is_idempotent(method), "close" in lines.get("connection", "").lower(), head + body)


class Response(HTTPSocketResponse):
    """An HTTP/1.1 answer, parsed from the bytes that it is fed. Once whole, it reads like any of FastHttpUser's."""

    _sent_request = ""

    def __init__(self, method: str, *, keep_body: bool = False) -> None:
        HTTPResponse.__init__(self, method)
        self._sock = None
        self.block_size = self.DEFAULT_BLOCK_SIZE
        self._keep_body = keep_body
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
        return self.is_open_ended and self.status < 300 and kind.startswith(STREAM_TYPES)

    @property
    def unsized(self) -> int:
        """As RequestEnd has it."""
        delimited = "content-length" in self or "transfer-encoding" in self or not self.should_close()
        return 0 if delimited or not self.status else self._dropped + len(self._body_buffer) + 1

    @property
    def body(self) -> bytearray:
        return self._body_buffer

    def trim_body(self, *, keeping: int) -> None:
        """Drop all but its first bytes, unless it is to be kept."""
        if not self._keep_body:
            self._dropped += max(len(self._body_buffer) - keeping, 0)
            del self._body_buffer[keeping:]

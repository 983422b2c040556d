"""The bytes of HTTP/2 and gRPC requests, for the load and for finding out what a port speaks."""

from collections.abc import Mapping
from urllib.parse import quote

from spot_chaos.load.messages import Destination

type Fields = tuple[bytes, bytes]

GRPC_HEADERS = {"content-type": "application/grpc", "te": "trailers"}
GRPC_PREFIX_BYTES = 5
_SETTINGS = 4
_ONLY_HTTP1 = {"connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"}


def quoted(path: str) -> str:
    return quote(path, safe="!$%&'()*+,/:;=?@[]", errors="surrogateescape")


def request_fields(target: Destination, method: str, path: str, headers: Mapping[str, str]) -> list[Fields]:
    """Of two headers with one name, the later counts."""
    named = {"user-agent": "spot-chaos"} | {name.lower(): value for name, value in headers.items()}
    fields = {
        ":method": method,
        ":scheme": "https" if target.tls else "http",
        ":authority": named.pop("host", target.authority),
        ":path": quoted(path),
    } | {name: value for name, value in named.items() if name not in _ONLY_HTTP1}
    return [(name.encode(), value.strip().encode(errors="surrogateescape")) for name, value in fields.items()]


def starts_with_settings(first_bytes: bytes) -> bool:
    """A SETTINGS frame is the first thing that every HTTP/2 server sends."""
    return first_bytes[:1] == b"\0" and first_bytes[3:4] == bytes([_SETTINGS])


def grpc_frame(message: bytes) -> bytes:
    return b"\0" + len(message).to_bytes(4) + message


def take_grpc_messages(buffer: bytearray) -> list[bytes]:
    """Removes the whole ones from the buffer."""
    messages = []
    while len(buffer) >= (end := GRPC_PREFIX_BYTES + int.from_bytes(buffer[1:GRPC_PREFIX_BYTES])):
        messages.append(bytes(buffer[GRPC_PREFIX_BYTES:end]))
        del buffer[:end]
    return messages

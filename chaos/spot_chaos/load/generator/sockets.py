"""TCP and TLS connections, and what their errors mean."""

import errno
import select
import socket
import ssl
import struct
from contextlib import suppress
from functools import cache

from gevent.monkey import get_original  # type: ignore[import-untyped]

from spot_chaos.history.events import Failure
from spot_chaos.load.messages import Destination

_poll = get_original("select", "poll")
_NO_LINGER = struct.pack("ii", 1, 0)
_CONNECT_FAILURES: dict[int | None, Failure] = {
    errno.ECONNREFUSED: "refused",
    errno.ECONNRESET: "refused",
    errno.ETIMEDOUT: "connect-timeout",
    errno.EHOSTUNREACH: "unreachable",
    errno.EHOSTDOWN: "unreachable",
    errno.ENETUNREACH: "unreachable",
}


class Socket:
    """One connection to the service. Its local `port` and the time when it was `opened` tie it to a pod."""

    __slots__ = ("opened", "port", "sock")
    alpn = ""  # the protocol to ask for in a TLS handshake

    def __init__(self, opened: float) -> None:
        self.opened = opened
        self.port = 0
        self.sock: socket.socket | None = None

    def open(self, target: Destination, address: str) -> None:
        self.sock = sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.connect((address, target.port))
        self.port = sock.getsockname()[1]
        if target.tls:
            self.sock = sock = _tls(self.alpn).wrap_socket(
                sock, server_hostname=target.host, do_handshake_on_connect=False
            )
            sock.do_handshake()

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

    def hang_up(self) -> None:
        """Close an idle connection in the way that its protocol asks for."""
        self.close()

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


def has_vanished(error: OSError) -> bool:
    """The kernel gave up on a peer that went silent."""
    return error.errno in (errno.ETIMEDOUT, errno.EHOSTUNREACH)


@cache
def _tls(alpn: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if alpn:
        context.set_alpn_protocols([alpn])
    return context

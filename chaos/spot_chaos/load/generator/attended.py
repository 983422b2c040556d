"""Connections on which the server may speak at any time, as with HTTP/2 and WebSocket."""

from abc import ABC, abstractmethod
from contextlib import suppress

import gevent  # type: ignore[import-untyped]

from spot_chaos.load.generator.sockets import Socket, has_vanished

_LOOKS = 3
_BACKLOG_BYTES = 1024


class AttendedSocket(Socket, ABC):
    """A connection that a greenlet reads all the time, so that pings and goodbyes are answered while it is idle."""

    def __init__(self, opened: float) -> None:
        super().__init__(opened)
        self.vanished = False
        self.crash: Exception | None = None  # of the reader, which is no fault of the server's
        self._sending = False

    @abstractmethod
    def _receive(self, data: bytes) -> None:
        """Give the protocol what has arrived."""

    @abstractmethod
    def _outgoing(self) -> bytes:
        """Take what the protocol has to send."""

    @abstractmethod
    def _ended(self) -> None:
        """Called once, however the connection ended."""

    def attend(self) -> None:
        gevent.spawn_raw(self._read)

    def is_usable(self) -> bool:
        """A goodbye that has already arrived is read first."""
        for _ in range(_LOOKS):
            if not self.sock or super().is_usable():
                break
            gevent.sleep(0.001)
        return self.sock is not None

    def flush(self) -> None:
        """A greenlet that is already sending takes the new bytes along. Errors are left for the reader to find."""
        if not self._sending:
            self._sending = True
            try:
                with suppress(OSError):
                    while self.sock and (data := self._outgoing()):
                        self.sock.sendall(data)
            finally:
                self._sending = False

    def _read(self) -> None:
        try:
            while self.sock and (data := self.sock.recv(65536)):
                self._receive(data)
                self.flush()
                if len(data) > _BACKLOG_BYTES:
                    gevent.sleep(0)  # an answer that never makes us wait must not hold up the other clients
        except OSError as error:
            self.vanished = has_vanished(error)
        except Exception as error:
            self.crash = error
        finally:
            self.close(reset=True)
            self._ended()

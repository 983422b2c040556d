"""One WebSocket, on the I/O-free layer of the `websockets` library."""

import time
from collections.abc import Callable

import gevent  # type: ignore[import-untyped]
from gevent.event import Event  # type: ignore[import-untyped]
from websockets.client import ClientProtocol
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.http11 import Response
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI

from spot_chaos.load.generator.attended import AttendedSocket
from spot_chaos.load.http2_bytes import quoted
from spot_chaos.load.messages import LoadPlan

LARGEST_MESSAGE = 64 << 20
CLOSING_S = 1.0  # for the server to end the connection after the close frames


class Turn:
    """One message that is sent, and the message that answers it."""

    def __init__(self) -> None:
        self.sent_at: float | None = None  # monotonic
        self.held_s = 0.0  # until the turn was over
        self.reply = bytearray()
        self.answered = False
        self.over = Event()


class WebSocketConnection(AttendedSocket):
    """A WebSocket that takes one turn at a time. Messages that come between turns are dropped.

    `on_close` is called if the server is the first to send a close frame, and `on_cut` if it ends an idle socket
    without one.
    """

    def __init__(
        self,
        opened: float,
        plan: LoadPlan,
        on_close: Callable[[WebSocketConnection, int], None],
        on_cut: Callable[[WebSocketConnection], None],
    ) -> None:
        super().__init__(opened)
        self._message, self._on_close, self._on_cut = plan.body, on_close, on_cut
        self._protocol = _handshake(plan)
        self._turn: Turn | None = None
        self._leaving = False
        self.heard = False
        self.upgraded = False
        self.response: Response | None = None
        self.close_code: int | None = None

    @property
    def malformed(self) -> bool:
        """The handshake's answer was not HTTP, or a frame broke the protocol."""
        error = self._protocol.parser_exc or (None if self.response else self._protocol.handshake_exc)
        return error is not None and self.close_code is None

    def is_usable(self) -> bool:
        return super().is_usable() and self._protocol.state is State.OPEN

    def take_turn(self, turn: Turn) -> None:
        """Returns when the answer is whole, or never will be."""
        if self.sock:
            self._turn = turn
            self._send_message()
            self.flush()
            turn.over.wait()

    def hang_up(self) -> None:
        if self._leaving or not self.sock:
            return
        self._leaving = True
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
        self.flush()
        gevent.spawn_later(CLOSING_S if self.upgraded else 0, self.close)

    def _outgoing(self) -> bytes:
        return b"".join(self._protocol.data_to_send())

    def _send_message(self) -> None:
        turn = self._turn
        if turn and turn.sent_at is None and self._protocol.state is State.OPEN:
            turn.sent_at = time.monotonic()
            self._protocol.send_text(self._message)

    def _receive(self, data: bytes) -> None:
        self.heard = True
        self._protocol.receive_data(data)
        self._take_events()
        self._send_message()
        if self._protocol.close_rcvd and not self._leaving:
            self.close_code = int(self._protocol.close_rcvd.code)
            self._on_close(self, self.close_code)
            self._end_turn()
            self.hang_up()
        elif self._protocol.handshake_exc or self.malformed:
            self.flush()
            self.close()

    def _take_events(self) -> None:
        for event in self._protocol.events_received():
            turn = self._turn
            if isinstance(event, Response):
                self.response, self.upgraded = event, self._protocol.handshake_exc is None
            elif isinstance(event, Frame) and event.opcode in DATA_OPCODES and turn and turn.sent_at is not None:
                turn.reply += event.data
                if event.fin:
                    turn.answered = True
                    self._end_turn()

    def _end_turn(self) -> None:
        if turn := self._turn:
            self._turn = None
            turn.held_s = 0.0 if turn.sent_at is None else time.monotonic() - turn.sent_at
            turn.over.set()

    def _ended(self) -> None:
        if self.heard and not self.response and not self.malformed:  # a refusal's body may last until the close
            self._protocol.receive_eof()
            self._take_events()
        if self.upgraded and not (self._turn or self._leaving or self.crash):
            self._on_cut(self)
        self._end_turn()


def _handshake(plan: LoadPlan) -> ClientProtocol:
    target, headers = plan.target, {name.lower(): value for name, value in plan.headers.items()}
    offered = [
        Subprotocol(name.strip()) for name in headers.pop("sec-websocket-protocol", "").split(",") if name.strip()
    ]
    path, _, query = quoted(plan.path).partition("?")
    uri = WebSocketURI(target.tls, target.host, target.port, path, query)
    protocol = ClientProtocol(uri, subprotocols=offered or None, max_size=LARGEST_MESSAGE)
    request = protocol.connect()
    for name, value in ({"user-agent": "spot-chaos"} | headers).items():
        if name == "host":
            del request.headers[name]
        if name not in request.headers:
            request.headers[name] = value.encode(errors="surrogateescape").decode("latin-1")
    protocol.send_request(request)
    return protocol

"""One HTTP/2 connection, on the `h2` library, which does no I/O and so cannot resend."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gevent.event import Event  # type: ignore[import-untyped]
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes, Settings
from hpack import Encoder
from hyperframe.frame import Frame, GoAwayFrame

from spot_chaos.load.generator.attended import AttendedSocket
from spot_chaos.load.http2_bytes import Fields, starts_with_settings

_CONFIGURATION = H2Configuration(validate_outbound_headers=False, normalize_outbound_headers=False)


class Http2Answer:
    """The answer on one stream, as far as it has come."""

    def __init__(self) -> None:
        self.fields: dict[bytes, bytes] = {}  # headers and trailers
        self.body = bytearray()
        self.whole = False
        self.refused = False  # the server says that it never took the request
        self.over = Event()

    @property
    def status(self) -> int:
        text = self.fields.get(b":status", b"")
        return int(text) if text.isdigit() else 0

    def field(self, name: bytes) -> str:
        return self.fields.get(name, b"").decode("latin-1")

    def feed(self, data: bytes) -> None:
        self.body += data


class _PlainEncoder(Encoder):
    """Writes headers without Huffman coding, which is optional, and slow in Python."""

    def encode(self, headers: Any, huffman: bool = False) -> bytes:
        return super().encode(headers, huffman)


class _DrainingH2(H2Connection):
    """`h2` takes any GOAWAY for the end of the connection, where RFC 9113 section 6.8 lets open streams finish."""

    def _receive_goaway_frame(self, frame: GoAwayFrame) -> tuple[list[Frame], list[events.Event]]:
        event = events.ConnectionTerminated()
        event.last_stream_id = frame.last_stream_id
        return [], [event]


class Http2Connection(AttendedSocket):
    """An HTTP/2 connection that carries one request at a time, and no new one after a GOAWAY."""

    alpn = "h2"

    def __init__(self, opened: float, *, single_use: bool) -> None:
        super().__init__(opened)
        self._h2 = _DrainingH2(_CONFIGURATION)
        self._h2.local_settings = Settings(client=True, initial_values={SettingCodes.ENABLE_PUSH: 0})
        self._h2.encoder = _PlainEncoder()
        self._h2.initiate_connection()
        self._answer: Http2Answer | None = None
        self._stream = 0
        self._unsent = memoryview(b"")
        self._first_bytes = b""
        self._retired = single_use
        self.malformed = False

    def is_usable(self) -> bool:
        return super().is_usable() and not self._retired and self._h2.remote_settings.max_concurrent_streams > 0

    def exchange(self, fields: Sequence[Fields], body: bytes, answer: Http2Answer) -> None:
        """Returns when the answer is whole, or never will be."""
        if not self.sock:
            return
        self._answer, self._stream, self._unsent = answer, self._h2.get_next_available_stream_id(), memoryview(body)
        self._h2.send_headers(self._stream, fields, end_stream=not body)
        self._send_body()
        self.flush()
        answer.over.wait()

    def hang_up(self) -> None:
        if self.sock:
            with suppress(ProtocolError):
                self._h2.close_connection()
            self.flush()
        self.close(reset=True)

    def _outgoing(self) -> bytes:
        return self._h2.data_to_send()

    def _receive(self, data: bytes) -> None:
        if len(self._first_bytes) < 4:
            self._first_bytes += data[:4]
            self.malformed = len(self._first_bytes) >= 4 and not starts_with_settings(self._first_bytes)
        try:
            happened = [] if self.malformed else self._h2.receive_data(data)
        except ProtocolError:
            happened, self.malformed = [], True
        for event in happened:
            self._handle(event)
        if self.malformed or (self._retired and self._stream and not self._answer):
            self.hang_up()
        else:
            self._send_body()

    def _handle(self, event: events.Event) -> None:
        answer = self._answer
        if isinstance(event, events.ConnectionTerminated):
            self._retired = True
            if answer and not answer.fields and self._stream > (event.last_stream_id or 0):
                answer.refused = True
                self._ended()
        elif answer and getattr(event, "stream_id", 0) == self._stream:
            match event:
                case events.ResponseReceived() | events.TrailersReceived():
                    answer.fields.update(event.headers)
                    answer.feed(b"")
                case events.DataReceived():
                    self._h2.acknowledge_received_data(event.flow_controlled_length, self._stream)
                    answer.feed(event.data)
                case events.StreamEnded():
                    answer.whole = True
                    self._retired |= bool(self._unsent)
                    self._ended()
                case events.StreamReset():
                    answer.refused = event.error_code == ErrorCodes.REFUSED_STREAM and not answer.fields
                    self._ended()

    def _send_body(self) -> None:
        """As much as flow control allows."""
        h2 = self._h2
        while self._answer and self._unsent:
            size = min(h2.local_flow_control_window(self._stream), h2.max_outbound_frame_size)
            if size <= 0:
                break
            chunk, self._unsent = self._unsent[:size], self._unsent[size:]
            h2.send_data(self._stream, bytes(chunk), end_stream=not self._unsent)

    def _ended(self) -> None:
        if answer := self._answer:
            self._answer = None
            answer.over.set()

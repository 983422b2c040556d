"""Scripted HTTP/2 and WebSocket servers, which count what arrives."""

import asyncio
import socket
import time
from contextlib import suppress

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import ProtocolError
from hyperframe.frame import GoAwayFrame
from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol

from spot_chaos.load.http2_bytes import grpc_frame
from support.load import Arrival, Server

LAST_STREAM = 2**31 - 1
GRPC = {"content-type": "application/grpc"}


class Stream(Arrival):
    """A request on an HTTP/2 stream."""

    def head(self, status=200, fields=None, *, end=False):
        self.h2.send_headers(self.id, [(":status", str(status)), *(fields or {}).items()], end_stream=end)
        return self.flush()

    def data(self, data, *, end=False):
        self.h2.send_data(self.id, data, end_stream=end)
        return self.flush()

    def answer(self, status=200, body=b"ok"):
        return self.head(status, {"content-length": str(len(body))}).data(body, end=True)

    def replies(self, count):
        self.head(200, GRPC)
        return self.data(grpc_frame(b"x") * count)

    def grpc_status(self, code):
        self.h2.send_headers(self.id, [("grpc-status", str(code))], end_stream=True)
        return self.flush()

    def reset_stream(self, code):
        self.h2.reset_stream(self.id, code)
        return self.flush()

    def goaway(self, last):
        """Past `h2`, which would send nothing after it."""
        self.writer.write(GoAwayFrame(last_stream_id=last).serialize())
        return self

    def flush(self):
        self.writer.write(self.h2.data_to_send())
        return self


class Message(Arrival):
    """A message on a WebSocket."""

    def answer(self, text=b"ok", *, fin=True):
        self.protocol.send_text(text, fin)
        return self.flush()

    def goodbye(self, code):
        self.protocol.send_close(code)
        return self.flush()

    def flush(self):
        self.writer.write(b"".join(self.protocol.data_to_send()))
        return self


class _ScriptedServer(Server):
    async def _talk(self, reader, writer):
        self._transports.append(writer.transport)
        # Or a close, which resets where bytes are unread, would discard a write that the kernel still held back.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, ProtocolError, asyncio.CancelledError):
            turn = 0
            async for kind, line, headers, body, parts in self._requests(reader, writer):
                port = writer.get_extra_info("peername")[1]
                arrival = kind(len(self.arrivals), time.time(), port, turn, line, headers, body, writer)
                vars(arrival).update(parts)
                self.arrivals.append(arrival)
                turn += 1
                if asyncio.iscoroutine(result := self.script(arrival)):
                    await result
        writer.close()


class Http2Server(_ScriptedServer):
    pongs = 0

    def __init__(self, script=Stream.answer, **options):
        super().__init__(script, **options)

    async def _requests(self, reader, writer):
        h2 = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        h2.initiate_connection()
        writer.write(h2.data_to_send())
        while not writer.is_closing() and (data := await reader.read(65536)):
            happened = h2.receive_data(data)
            for event in happened:
                match event:
                    case events.RequestReceived():
                        headers, body = dict(event.headers), b""
                    case events.DataReceived():
                        body += event.data
                        h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                    case events.StreamEnded():
                        line = f"{headers[':method']} {headers[':path']}"
                        yield Stream, line, headers, body, {"h2": h2, "id": event.stream_id}
                    case events.PingAckReceived():
                        self.pongs += 1
            if not writer.is_closing():
                writer.write(h2.data_to_send())


class WebSocketServer(_ScriptedServer):
    pongs = 0

    def __init__(self, script=Message.answer, **options):
        super().__init__(script, **options)

    async def _requests(self, reader, writer):
        protocol = ServerProtocol(select_subprotocol=lambda _, offered: next(iter(offered), None))
        while not (writer.is_closing() or protocol.close_rcvd) and (data := await reader.read(65536)):
            protocol.receive_data(data)
            for event in protocol.events_received():
                match event:
                    case Request():
                        request = event
                        protocol.send_response(protocol.accept(event))
                    case Frame(opcode=Opcode.TEXT):
                        yield Message, request.path, request.headers, bytes(event.data), {"protocol": protocol}
                    case Frame(opcode=Opcode.PONG):
                        self.pongs += 1
            if not writer.is_closing():
                writer.write(b"".join(protocol.data_to_send()))

"""For load.py: each protocol's server, and a locustfile that uses its client library with no ledger.

Opening a connection costs more than a request, so a bare user opens one for FRESH_SHARE of its requests: the share
that the built-in load had in the same round.
"""

import asyncio
from collections.abc import Callable

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol

GRPC_PATH = "/bench.Bench/Get"

_USER = """
import random, socket, struct
from urllib.parse import urlsplit
from locust import User, task

class Bare(User):
    kept = None

    def on_start(self):
        self.url = urlsplit(self.host)

    @task
    def call(self):
        fresh = random.random() < FRESH_SHARE
        with self.environment.events.request.measure("bench", "call"):
            connection, state = self.open() if fresh or not self.kept else self.kept
            self.exchange(connection, state)
        if fresh:
            connection.close()
        else:
            self.kept = connection, state

    def dial(self):
        sock = socket.create_connection((self.url.hostname, self.url.port))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return sock
"""
_H2 = """
    def open(self):
        h2 = H2Connection()
        h2.initiate_connection()
        return self.dial(), h2

    def exchange(self, sock, h2):
        stream = h2.get_next_available_stream_id()
        h2.send_headers(stream, [(":scheme", "http"), (":authority", self.url.netloc), *FIELDS], end_stream=not BODY)
        if BODY:
            h2.send_data(stream, BODY, end_stream=True)
        while True:
            if unsent := h2.data_to_send():
                sock.sendall(unsent)
            for event in h2.receive_data(sock.recv(65536)):
                if isinstance(event, DataReceived):
                    h2.acknowledge_received_data(event.flow_controlled_length, stream)
                elif isinstance(event, StreamEnded):
                    return

from h2.connection import H2Connection
from h2.events import DataReceived, StreamEnded
"""
_GET = 'BODY, FIELDS = b"", [(":method", "GET"), (":path", "/"), ("user-agent", "bare"), ("accept", "*/*")]'
_CALL = f"""BODY, FIELDS = bytes(5), [(":method", "POST"), (":path", "{GRPC_PATH}"), ("user-agent", "bare")]
FIELDS += [("content-type", "application/grpc"), ("te", "trailers")]"""
_GRPCIO = f"""
    def open(self):
        channel = grpc.insecure_channel(self.url.netloc, [("grpc.use_local_subchannel_pool", 1)])
        return channel, channel.unary_unary("{GRPC_PATH}")

    def exchange(self, _, method):
        method(b"")

import grpc, grpc.experimental.gevent
grpc.experimental.gevent.init_gevent()
"""
_WEBSOCKETS = """
    def open(self):
        opening = connect(f"ws://{self.url.netloc}", sock=self.dial(), compression=None, ping_interval=None)
        return opening.__enter__(), None

    def exchange(self, connection, _):
        connection.send("")
        connection.recv()

from websockets.sync.client import connect
"""
LOCUSTFILES = {
    "http2": {"h2": _USER + _H2 + _GET},
    "grpc": {"h2": _USER + _H2 + _CALL, "grpcio": _USER + _GRPCIO},
    "websocket": {"websockets": _USER + _WEBSOCKETS},
}


class _Answering(asyncio.Protocol):
    def __init__(self, count: Callable[[], None]) -> None:
        self.count = count

    def connection_made(self, transport) -> None:
        self.transport = transport


class Http2Answers(_Answering):
    """Answers each request at once, as gRPC where it is a POST."""

    def connection_made(self, transport) -> None:
        self.transport, self.h2 = transport, H2Connection(H2Configuration(client_side=False))
        self.h2.initiate_connection()
        transport.write(self.h2.data_to_send())

    def data_received(self, data: bytes) -> None:
        h2 = self.h2
        for event in h2.receive_data(data):
            match event:
                case events.RequestReceived():
                    self.is_grpc = (b":method", b"POST") in event.headers
                case events.DataReceived():
                    h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                case events.StreamEnded(stream_id=stream):
                    self.count()
                    kind = "application/grpc" if self.is_grpc else "text/plain"
                    h2.send_headers(stream, [(":status", "200"), ("content-type", kind)])
                    h2.send_data(stream, bytes(5), end_stream=not self.is_grpc)
                    if self.is_grpc:
                        h2.send_headers(stream, [("grpc-status", "0")], end_stream=True)
        self.transport.write(h2.data_to_send())


class WebSocketAnswers(_Answering):
    """Answers each message at once."""

    def connection_made(self, transport) -> None:
        self.transport, self.protocol = transport, ServerProtocol()

    def data_received(self, data: bytes) -> None:
        protocol = self.protocol
        protocol.receive_data(data)
        for event in protocol.events_received():
            match event:
                case Request():
                    protocol.send_response(protocol.accept(event))
                case Frame(opcode=Opcode.TEXT):
                    self.count()
                    protocol.send_text(b"ok")
        self.transport.write(b"".join(protocol.data_to_send()))
        if protocol.close_rcvd:
            self.transport.close()


ANSWERS = {"http2": Http2Answers, "grpc": Http2Answers, "websocket": WebSocketAnswers}

import asyncio
import ssl
import subprocess

import pytest
from h2.errors import ErrorCodes

from spot_chaos.load import planning
from support.load import eventually, expected, loading, play
from support.protocols import LAST_STREAM, Http2Server

EVENTS = {"content-type": "text/event-stream"}
KEYS = ("error", "status", "resendable", "streaming")


async def drain(stream):
    stream.goaway(LAST_STREAM).goaway(stream.id)
    await asyncio.sleep(0.02)
    stream.answer()


async def drip(stream):
    stream.head(200, EVENTS)
    while not stream.writer.is_closing():
        stream.data(b"x")
        await asyncio.sleep(0.05)


CASES = {
    "ok": (lambda s: s.answer(), (None, 200, None, None)),
    "interim": (lambda s: s.head(103).answer(), (None, 200, None, None)),
    "503": (lambda s: s.answer(503), ("status", 503, None, None)),
    "grpc error": (lambda s: s.head(200, {"grpc-status": "12"}, end=True), ("status", 200, None, None)),
    "drain": (drain, (None, 200, None, None)),
    "above the last stream": (lambda s: s.goaway(s.id - 1), ("closed", None, True, None)),
    "refused stream": (lambda s: s.reset_stream(ErrorCodes.REFUSED_STREAM), ("closed", None, True, None)),
    "cancelled": (lambda s: s.reset_stream(ErrorCodes.CANCEL), ("closed", None, None, None)),
    "goaway, then close": (lambda s: s.goaway(s.id).close(), ("closed", None, None, None)),
    "refused once begun": (lambda s: s.head().goaway(0).close(), ("cut", 200, None, True)),
    "close": (lambda s: s.close(), ("closed", None, None, None)),
    "reset": (lambda s: s.reset(), ("closed", None, None, None)),
    "cut body": (lambda s: s.head(200, {"content-length": "9"}).data(b"a").close(), ("cut", 200, None, None)),
    "cut stream": (lambda s: s.head(200, EVENTS).data(b"a").close(), ("cut", 200, None, True)),
}


@pytest.fixture
def server():
    with Http2Server() as server:
        yield server


def test_each_end_has_its_class_and_nothing_is_resent(load, server):
    assert play(load, server, CASES, KEYS, protocol="http2", in_flight=30) == expected(CASES)


def test_silence_times_out_and_a_live_stream_does_not(load, server, monkeypatch):
    monkeypatch.setattr(planning, "WARM_UP_TIMEOUT_S", 1.5)
    server.script = lambda stream: drip(stream) if stream.number == 0 else None
    load.start(server.url, protocol="http2", in_flight=2)
    server.wait_for(3)
    assert {(end["error"], end["streaming"]) for end in load.finish()} == {(None, True), ("timeout", False)}


def test_large_bodies_pass_flow_control_on_kept_and_fresh_connections(load, server):
    server.script = lambda stream: stream.answer(body=b"x" * 16000 + b"end")
    headers = ["Host: shop.test", "Connection: keep-alive", "X-Key: k"]
    options = {"method": "POST", "body": "b" * 100_000, "headers": headers, "path": "/é?q", "expect_body": "end$"}
    load.start(server.url, protocol="http2", in_flight=2, **options)
    eventually(lambda: any(stream.turn > 5 for stream in server.arrivals))
    ends = load.finish()

    assert {(end["error"], end["idempotent"]) for end in ends} == {(None, False)}
    assert len(ends) == len(server.arrivals)
    assert sum(not end["opened"] for end in ends) == server.connections > 2
    sent = {(s.line, len(s.body), s.headers[":authority"], s.headers["x-key"]) for s in server.arrivals}
    assert sent == {("POST /%C3%A9?q", 100_000, "shop.test", "k")}


def test_an_idle_connection_answers_a_ping_and_leaves_at_a_goaway(load, server):
    load.start(server.url, protocol="http2", in_flight=2)
    eventually(lambda: any(stream.turn for stream in server.arrivals))
    load.run.stop()
    load.run.wait_outcomes()
    kept = next(stream for stream in server.arrivals if stream.turn)

    def say_goodbye():
        kept.h2.ping(b"12345678")
        kept.flush().goaway(LAST_STREAM)

    kept.writer.transport._loop.call_soon_threadsafe(say_goodbye)
    eventually(kept.writer.is_closing)
    assert server.pongs == 1
    assert {end["error"] for end in load.finish()} == {None}


def test_tls_asks_for_http2(tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    context.set_alpn_protocols(["http/1.1", "h2"])
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    chosen = set()

    def script(stream):
        chosen.add((stream.writer.get_extra_info("ssl_object").selected_alpn_protocol(), stream.headers[":scheme"]))
        stream.answer()

    with Http2Server(script, ssl=context) as server, loading(tmp_path) as load:
        load.start(server.url, protocol="http2", in_flight=2)
        server.wait_for(10)
        ends = load.finish()
    assert chosen == {("h2", "https")}
    assert [end["error"] for end in ends] == [None] * len(server.arrivals)

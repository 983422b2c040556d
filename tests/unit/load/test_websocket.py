import asyncio

import pytest

from spot_chaos.load import planning
from support.load import eventually, expected, play
from support.protocols import WebSocketServer


async def hold_then_goodbye(message):
    await asyncio.sleep(0.3)
    message.goodbye(1001)


def answer_in_parts(message):
    message.answer(b"o", fin=False).protocol.send_continuation(b"k", fin=True)
    message.flush()


CASES = {
    "ok": (lambda m: m.answer(), (None, None)),
    "in parts": (answer_in_parts, (None, None)),
    "wrong": (lambda m: m.answer(b"no"), ("body", None)),
    "held": (hold_then_goodbye, ("closed", None)),
    "internal error": (lambda m: m.goodbye(1011), ("closed", None)),
    "close": (lambda m: m.close(), ("socket-cut", None)),
    "reset": (lambda m: m.reset(), ("socket-cut", None)),
    "cut within a message": (lambda m: m.answer(fin=False).close(), ("socket-cut", None)),
}


@pytest.fixture
def server():
    with WebSocketServer() as server:
        yield server


def test_each_end_has_its_class_and_nothing_is_resent(load, server):
    options = {"protocol": "websocket", "in_flight": 20, "expect_body": "^ok$"}
    assert play(load, server, CASES, ("error", "resendable"), **options) == expected(CASES)
    held = [message.port for message in server.arrivals if message.number % len(CASES) == list(CASES).index("held")]
    assert sorted((event["port"], event["code"]) for event in load.events("socket-closed")) == [
        (port, 1001) for port in sorted(held)
    ]


@pytest.mark.parametrize("code", [1001, 1012])
def test_a_message_that_crosses_a_clean_close_may_be_resent(load, server, code):
    server.script = lambda message: message.goodbye(code)
    load.start(server.url, protocol="websocket", in_flight=2)
    eventually(lambda: any(end.get("resendable") for end in load.events("response")))
    ends = load.finish()
    assert [(end["error"], end["idempotent"]) for end in ends] == [("closed", False)] * len(server.arrivals)
    assert [event["code"] for event in load.events("socket-closed")] == [code] * len(ends)


def test_idle_sockets_answer_pings_and_their_ends_are_recorded(load, server):
    headers = ["Sec-WebSocket-Protocol: chat", "Host: shop.test"]
    load.start(server.url, protocol="websocket", in_flight=4, body="hi", path="/feed?a=1", headers=headers)
    eventually(lambda: sum(message.turn == 1 for message in server.arrivals) >= 2)
    load.run.stop()
    load.run.wait_outcomes()
    closed, cut = (message for message in server.arrivals if message.turn == 1)

    def end_both():
        closed.protocol.send_ping(b"")
        closed.goodbye(1001)
        cut.close()

    cut.writer.transport._loop.call_soon_threadsafe(end_both)
    eventually(lambda: load.events("socket-closed") and any("error" in end for end in load.events("response")))
    eventually(lambda: server.pongs)
    *answered, last = load.finish()

    assert [end["error"] for end in answered] == [None] * len(server.arrivals)
    opened = {end["port"]: end["opened"] for end in answered if end["opened"]}
    assert (last["error"], last["port"], last["opened"]) == ("socket-cut", cut.port, opened[cut.port])
    [event] = load.events("socket-closed")
    assert (event["port"], event["opened"], event["code"]) == (closed.port, opened[closed.port], 1001)
    sent = {(m.line, m.body, m.headers["host"], m.protocol.subprotocol) for m in server.arrivals}
    assert sent == {("/feed?a=1", b"hi", "shop.test", "chat")}


def test_silence_is_a_timeout_and_no_cut(load, server, monkeypatch):
    monkeypatch.setattr(planning, "WARM_UP_TIMEOUT_S", 0.3)
    server.script = lambda message: None
    load.start(server.url, protocol="websocket", in_flight=2)
    server.wait_for(1)
    assert {end["error"] for end in load.finish()} == {"timeout"}

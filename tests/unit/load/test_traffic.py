"""What the built-in loads send."""

import asyncio
import sys
import threading
import time
from collections import Counter

from spot_chaos.load import raising
from support.load import eventually


def hold_answers(server):
    release = threading.Event()

    async def hold(arrival):
        while not release.is_set():
            await asyncio.sleep(0.02)
        arrival.answer()

    server.script = hold
    return release


def test_default_load_is_gentle_mixed_and_counted_exactly(load, server, monkeypatch):
    monkeypatch.setattr(raising, "MOST_IN_ALL", 0)  # test_answers.py has the clients that it may add
    load.start(server.url, path="/ü?q=1", method="post", body="hello", headers=["X-Key: hunter22", "host: shop"])
    load.run.wait_steady()
    steady_at = time.time()
    ends = load.finish()

    assert Counter(end["port"] for end in ends) == Counter(arrival.port for arrival in server.arrivals)
    assert {(end["error"], end["status"], end["idempotent"]) for end in ends} == {(None, 200, False)}
    assert {(a.line, a.body, a.headers["x-key"], a.headers["host"]) for a in server.arrivals} == {
        ("POST /%C3%BC?q=1 HTTP/1.1", b"hello", "hunter22", "shop")
    }
    pooled = Counter(arrival.port for arrival in server.arrivals if "connection" not in arrival.headers)
    fresh = [arrival for arrival in server.arrivals if arrival.headers.get("connection") == "close"]
    seconds = ends[-1]["began"] - ends[0]["began"]
    assert len(pooled) == 10
    assert sum(bool(end["opened"]) for end in ends) == pooled.total() - 10
    assert max(pooled.values()) <= 5 * seconds + 2
    assert sorted(pooled.values())[4] <= seconds / 0.9 + 2
    assert 10 <= len(fresh) <= 10 * (5 * seconds + 2)
    assert {arrival.turn for arrival in fresh} == {0}

    [steady] = load.events("steady")
    assert steady["since"] <= steady_at - 2
    assert steady["timeout_s"] >= 10
    last = load.events("load-status")[-1]
    assert (last["sent"], last["lost"], last["open"]) == (len(ends), 0, 0)
    assert b"hunter22" not in load.path.read_bytes()
    assert "locust" not in sys.modules


def test_in_flight_is_for_each_pod_and_stop_starts_no_more(load, server):
    release = hold_answers(server)
    load.start(server.url, pods=3, in_flight=100)
    server.wait_for(300)
    load.run.stop()
    release.set()
    ends = load.finish()

    assert len(ends) == len(server.arrivals) == 300
    assert sum("connection" in arrival.headers for arrival in server.arrivals) == 150
    assert {end["error"] for end in ends} == {None}


def test_in_flight_pauses_after_an_error(load, server):
    server.script = lambda arrival: arrival.answer(503)
    load.start(server.url, in_flight=1)
    server.wait_for(3)
    first, second, *_ = load.finish()
    assert second["began"] - first["t"] > 0.19


def test_rate_keeps_arriving_though_nothing_is_answered(load, server):
    release = hold_answers(server)
    before = time.time()
    load.start(server.url, rate=200)
    server.wait_for(60)
    release.set()
    eventually(lambda: any(arrival.turn for arrival in server.arrivals))
    ends = load.finish()

    assert len(ends) == len(server.arrivals) <= 200 * (ends[-1]["began"] - before)
    assert sum("connection" in arrival.headers for arrival in server.arrivals) == (len(ends) + 1) // 2


def test_wait_outcomes_waits_for_older_requests_while_the_load_goes_on(load, server):
    async def first_is_slow(arrival):
        while arrival.number == 0 and len(server.arrivals) < 40:
            await asyncio.sleep(0.01)
        arrival.answer()

    server.script = first_is_slow
    load.start(server.url)
    server.wait_for(1)
    load.run.wait_outcomes()
    assert server.arrivals[0].port in {end["port"] for end in load.events("response")}
    server.wait_for(len(server.arrivals) + 1)

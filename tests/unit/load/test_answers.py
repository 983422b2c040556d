"""What the load records of an answer beyond its status, and how it raises itself."""

import asyncio
import time

import pytest

from spot_chaos import BadInput
from spot_chaos.load.planning import make_plan
from spot_chaos.load.raising import clients_to_add
from spot_chaos.scenario.model import Scenario
from support.load import Server, eventually


def outcomes(load, script, count=12, **options):
    with Server(script) as server:
        load.start(server.url, in_flight=2, **options)
        server.wait_for(count)
        return load.finish()


def test_a_request_that_the_server_read_and_dropped_is_told_from_one_that_met_a_reset(load):
    ends = outcomes(load, lambda arrival: arrival.reset() if arrival.number < 3 else arrival.close(), count=6)
    assert {end["error"] for end in ends} == {"closed"}
    assert sum(end.get("unread", False) for end in ends) == 3


def test_an_answer_with_no_length_records_how_long_it_was(load):
    def script(arrival):
        arrival.close(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 50_000) if arrival.number % 2 else arrival.answer()

    assert {end.get("unsized", 0) for end in outcomes(load, script)} == {0, 50_001}


def test_a_body_with_no_match_is_an_error(load):
    def script(arrival):
        arrival.answer(body=b"Please log in" if arrival.number == 3 else b"x" * 50_000 + "total: 5 €".encode())

    errors = [end["error"] for end in outcomes(load, script, expect_body=r"total: \d €")]
    assert list(filter(None, errors)) == ["body"]


def test_an_answer_over_the_latency_is_an_error(load):
    async def script(arrival):
        await asyncio.sleep(0.3)
        arrival.answer()

    assert {end["error"] for end in outcomes(load, script, count=3, max_latency="100ms")} == {"slow"}


@pytest.mark.parametrize(
    ("script", "remedy"),
    [(lambda each: each.answer(404), "check --path"), (lambda each: each.close(b"-ERR\r\n"), "another protocol")],
)
def test_a_baseline_that_no_second_try_can_mend_is_bad_input(load, script, remedy):
    with Server(script) as server:
        load.start(server.url)
        with pytest.raises(BadInput, match=remedy):
            load.run.wait_steady()


@pytest.mark.parametrize(
    ("usual_s", "pods", "spring_boot", "total"),
    [
        (0.4, 2, False, 14),
        (0.4, 2, True, 14),
        (0.1, 2, False, 42),
        (0.1, 2, True, 0),
        (0.001, 2, False, 128),
        (0.001, 9, False, 256),
    ],
)
def test_the_quicker_the_answers_the_more_clients_are_added(usual_s, pods, spring_boot, total):
    plan = make_plan(Scenario(), url="http://127.0.0.1:1", pods=pods, prestop_s=3)
    assert clients_to_add(plan, usual_s, pods=pods, spring_boot=spring_boot).total == total


def test_added_clients_are_recorded_and_leave_when_dismissed(load):
    with Server(lambda arrival: arrival.answer(extra="Server: tiny/1\r\n")) as server:
        load.start(server.url)
        load.run.wait_steady()
        kept = {each.writer for each in server.arrivals if "connection" not in each.headers}
        (steady,) = load.events("steady")
        assert (steady["server"], len(kept)) == ("tiny/1", 10 + steady["added_clients"])
        assert steady["added_clients"] > 0
        load.run.lower()
        eventually(lambda: sum(not writer.is_closing() for writer in kept) == 10)
        assert {end["error"] for end in load.finish()} == {None}


def test_a_service_that_refuses_the_added_clients_gets_the_gentle_load(load):
    admitted = set()

    def script(arrival):
        if "connection" not in arrival.headers and len(admitted) < 10:
            admitted.add(arrival.port)
        arrival.answer(200 if "connection" in arrival.headers or arrival.port in admitted else 429)

    with Server(script) as server:
        load.start(server.url)
        load.run.wait_steady()
        (steady,) = load.events("steady")
        refused = [end["began"] for end in load.finish() if end["error"]]
    assert "added_clients" not in steady
    assert max(refused) < steady["since"]


def test_once_routing_has_moved_only_kept_alive_connections_go_on(load):
    with Server() as server:
        load.start(server.url, in_flight=4)
        server.wait_for(50)
        load.run.stop_connecting()
        moved_at = time.time()
        server.wait_for(len(server.arrivals) + 50)
        server.script = lambda arrival: arrival.answer(extra="Connection: close\r\n")
        eventually(lambda: all(each.writer.is_closing() for each in server.arrivals))
        later = [end for end in load.finish() if end["began"] > moved_at]
    assert {(bool(end["opened"]), end["error"]) for end in later} == {(True, None)}

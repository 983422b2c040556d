import asyncio
import time

import pytest

from spot_chaos import BadInput
from spot_chaos.load import warmup
from spot_chaos.load.messages import Baseline, Report
from spot_chaos.load.warmup import WarmUpState
from support.load import STREAM_HEAD, eventually


def report(t, *, oldest=None, settled=None, unproven=0, first_success=100.1, **baseline):
    """Of a warm-up that began at 100."""
    return Report(
        index=0, t=t, lines=b"", obeyed=0, ended=False, sent=0, lost=0, open=0, stall_s=0, unproven=unproven,
        oldest=oldest or t, settled=settled or oldest or t,
        baseline=Baseline(began=100, first_success=first_success, **baseline),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("reports", "steady"),
    [
        ([report(102)], True),
        ([report(101.9)], False),
        ([report(102), report(101.9)], False),
        ([report(110, first_success=None)], False),
        ([report(110, unproven=1)], False),
        ([report(110), report(110, last_error=108.5, last_error_began=108.4)], False),
        ([report(110, last_error=108, last_error_began=107)], True),
        ([report(110, oldest=106), report(110, last_error=108, last_error_began=107)], False),
        ([report(120, oldest=101, first_success=110)], False),
        ([report(110, oldest=99, settled=109)], False),
    ],
)
def test_when_it_is_steady(reports, steady):
    assert WarmUpState(reports).is_steady == steady


def test_slow_answers_move_the_baseline_back_to_cover_all_open_requests_and_lengthen_the_timeout():
    state = WarmUpState([report(160, oldest=120, first_success=110, slowest_s=45), report(160, oldest=130)])
    assert (state.is_steady, state.since, state.timeout_s) == (True, 120, 135)


def test_quick_answers_get_the_least_timeout():
    state = WarmUpState([report(105, slowest_s=0.5)])
    assert (state.since, state.timeout_s) == (103, 10)


def test_it_is_not_steady_while_a_request_is_older_than_the_given_timeout():
    assert not WarmUpState([report(110, oldest=104)], given_timeout_s=5).is_steady
    assert WarmUpState([report(110, oldest=106)], given_timeout_s=5).timeout_s == 5


@pytest.mark.parametrize(
    ("seen", "hopeless"),
    [
        (report(105, first_success=None, errors={"status 404": 9}, last_error=105), True),
        (report(105, first_success=None, errors={"status 503": 9}, last_error=105), False),
        (report(116, first_success=None, errors={"status 503": 9}, last_error=116), True),
        (report(116, first_success=None, errors={"status 503": 9}, last_error=116, oldest=100.1), False),
        (report(135, errors={"status 503": 9}, last_error=135), True),
        (report(135, errors={"status 503": 9}, last_error=135, slowest_s=20), False),
        (report(200), False),
    ],
)
def test_when_it_is_hopeless(seen, hopeless):
    assert WarmUpState([seen]).is_hopeless(ramp_s=0.2) == hopeless


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (report(105, first_success=None), "no request was answered"),
        (report(105, unproven=3), "3 clients had no answer"),
        (report(105, errors={"status 503": 2}), "errors kept coming (2 got status 503)"),
        (
            report(105, first_success=None, errors={"status 500": 1, warmup.REFUSED: 1200}),
            "no request succeeded (1,200 got a refused connection, 1 got status 500): check the port",
        ),
    ],
)
def test_explanations(seen, words):
    assert WarmUpState([seen]).explain() == words


def test_a_wrong_path_is_named_early(load, server, monkeypatch):
    monkeypatch.setattr(warmup, "WRONG_REQUEST_S", 0.1)
    server.script = lambda arrival: arrival.answer(404)
    load.start(server.url)
    with pytest.raises(BadInput, match=r"all \d+ requests got status 404: check --path"):
        load.run.wait_steady()


def test_errors_are_left_out_of_each_baseline_and_the_timeout_then_applies(load, server, short_quiet):
    failing_until = 10

    async def script(arrival):
        if arrival.number == 0:
            await asyncio.sleep(1.2)  # a cold start, slower than the timeout
        arrival.answer(503 if 0 < arrival.number < failing_until else 200)

    server.script = script
    load.start(server.url, in_flight=4, timeout=1)
    load.run.wait_steady()
    failing_until = len(server.arrivals) + 8
    server.wait_for(failing_until)
    again = time.time()
    load.run.wait_steady()
    ignored = []
    server.script = ignored.append
    eventually(lambda: ignored)
    ends = load.finish()

    first, second = load.events("steady")
    assert first["timeout_s"] == second["timeout_s"] == 1
    assert second["since"] >= again
    cold = next(end for end in ends if end["port"] == server.arrivals[0].port)
    assert cold["error"] is None
    assert cold["began"] < first["since"]
    for steady in (first, second):
        assert not [end for end in ends if end["error"] and end["began"] >= steady["since"] and end["t"] < steady["t"]]
    hung = [end for end in ends if end["error"] == "timeout"]
    assert hung
    assert all(1 <= end["t"] - end["began"] < 100 for end in hung)


def test_endless_streams_give_a_baseline_and_end_as_ok(load, server, short_quiet):
    server.script = lambda arrival: arrival.drip(STREAM_HEAD)
    load.start(server.url, in_flight=2)
    load.run.wait_steady()
    again = time.time()
    load.run.wait_steady()
    load.run.wait_outcomes()
    load.run.stop()
    assert len(load.events("response")) == 2, "only the streams that were too old for the second baseline have ended"
    ends = load.finish()

    assert [(end["error"], end["streaming"], end["began"] > again) for end in ends] == [
        *[(None, True, False)] * 2,
        *[(None, True, True)] * 2,
    ]
    assert load.events("steady")[-1]["since"] <= ends[2]["began"]

import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spot_chaos._util.errors import BadInput
from spot_chaos.history import events as ev
from spot_chaos.history import read_history
from spot_chaos.judge import judge
from support import faults
from support.faults import FAULTY
from support.histories import SURVIVOR, healthy

PASSING = [
    healthy(),
    healthy().request(7.99, 8, "closed", reused=True).request(-8, -7, "refused"),
    faults.failed_fast(retries=1).request(14, 14.1, pod=SURVIVOR, attempt=1),
    faults.accepted_work_lost().log(9, "did j2", SURVIVOR),
]
FAILING = [build() for build in FAULTY.values()]
HISTORIES = st.sampled_from([drill.events() for drill in PASSING + FAILING])
quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def without(events, indexes):
    return [event for index, event in enumerate(events) if index not in indexes]


def check(result):
    """What holds of every result."""
    assert (result.verdict == "fail") == any(finding.severity == "error" for finding in result.findings)
    assert result.findings or result.verdict == "pass"
    assert sum(finding.requests for finding in result.findings) <= result.requests.lost
    if result.verdict == "pass":
        assert {pod.outcome for pod in result.pods} in ({"drained"}, {"failed-fast"})
        assert result.requests.lost == 0
    for finding in result.findings:
        assert not {"inf", "nan"} & set(f"{finding.summary} {finding.fix}".split())


@pytest.mark.parametrize("drill", PASSING + FAILING)
def test_no_one_event_can_be_dropped_unnoticed(drill):
    events = drill.events()
    allowed = {"inconclusive"} if drill in PASSING else {"inconclusive", "fail"}
    assert {judge(without(events, {index})).verdict for index in range(1, len(events))} == allowed


@quick
@given(HISTORIES, st.data())
def test_dropping_events_leaves_no_pass_and_blames_no_healthy_service(events, data):
    dropped = data.draw(st.sets(st.integers(1, len(events) - 1), min_size=1))
    result = judge(without(events, dropped))
    check(result)
    assert result.verdict in ("inconclusive", judge(events).verdict.replace("pass", "inconclusive"))


@quick
@given(HISTORIES, st.randoms(use_true_random=True))
def test_the_order_of_events_changes_nothing(events, random):
    assert judge([events[0], *random.sample(events[1:], len(events) - 1)]) == judge(events)


@pytest.mark.parametrize("drill", PASSING + FAILING)
def test_one_unrecorded_connection_changes_no_verdict(drill):
    events = drill.events()
    verdicts = {
        judge([msgspec.structs.replace(each, port=1) if each is connection else each for each in events]).verdict
        for connection in events
        if isinstance(connection, ev.Connection)
    }
    assert verdicts == {judge(events).verdict} or not judge(events).requests.sent  # a Job takes no load


@quick
@given(HISTORIES, st.data())
def test_events_at_any_times_give_a_sound_result(events, data):
    shifts = data.draw(st.dictionaries(st.integers(1, len(events) - 1), st.floats(-40, 40), max_size=12))
    check(judge(msgspec.structs.replace(event, t=event.t + shifts.get(i, 0)) for i, event in enumerate(events)))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "history.jsonl"


@quick
@given(events=HISTORIES, data=st.data())
def test_damaged_bytes_give_bad_input_or_a_result(path, events, data):
    content = bytearray(msgspec.json.Encoder().encode_lines(events))
    edits = st.tuples(st.integers(0, len(content)), st.integers(0, 3), st.binary(max_size=3))
    for at, length, replacement in data.draw(st.lists(edits, max_size=6)):
        content[at : at + length] = replacement
    path.write_bytes(content)
    with suppress(BadInput):
        check(judge(read_history(path)))


@quick
@given(events=HISTORIES, data=st.data())
def test_absurd_numbers_give_bad_input_or_a_result(path, events, data):
    lines = json.loads(msgspec.json.encode(events))
    fields = [(line, key) for line in lines for key, value in line.items() if isinstance(value, int | float)]
    fields = [(line, key) for line, key in fields if key != "n"]
    for index in data.draw(st.sets(st.integers(0, len(fields) - 1), max_size=8)):
        line, key = fields[index]
        line[key] = data.draw(st.sampled_from([0, -1, 10**30, -(10**30), 1.7e308, -1.7e308]))
    path.write_text("\n".join(map(json.dumps, lines)))
    with suppress(BadInput):
        check(judge(read_history(path)))

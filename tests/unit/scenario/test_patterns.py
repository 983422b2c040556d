import re

import msgspec
import pytest

from spot_chaos.history.recorded_scenario import RecordedPattern
from spot_chaos.scenario.patterns import LinePattern

pattern = LinePattern.model_validate


def stored(written):
    return msgspec.convert(pattern(written).model_dump(), RecordedPattern)


@pytest.mark.parametrize(
    ("written", "line", "matches"),
    [
        ("drained (all)", "INFO drained (all) in 2 s", True),
        ("a.c", "abc", False),
        ("drained", "Drained", False),
        (r"re:drained \d+$", "drained 12", True),
        (re.compile("^bye"), "good bye", False),
        ("json:msg=done", '{"msg": "done"}', True),
        ("json:msg=done", '{"msg": "not done"}', False),
        ("json:log.ok=true", '{"log": {"ok": true}}', True),
        ("json:log.level=info", '{"log.level": "info"}', True),
        ({"field": "msg", "regex": "^do"}, '{"msg": "done"}', True),
        *(("json:msg=done", line, False) for line in ["msg=done", '"msg"', '["msg"]', "5", "null", "{}", "[" * 5000]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_a_pattern_matches(written, line, matches):
    assert stored(written).matches(line) == matches


def test_the_short_form_names_a_container():
    assert pattern("@proxy:json:msg=a=b") == LinePattern(container="proxy", field="msg", text="a=b")
    assert [str(stored(one)) for one in ("@proxy:re:by+e", "json:msg=bye", "bye")] == ["/by+e/", "msg=bye", "bye"]


@pytest.mark.parametrize(
    ("written", "message"),
    [("", "either"), ({"text": "a", "regex": "b"}, "either"), ("re:(", "not a regular"), ("re:.*", "every line")],
)
def test_a_pattern_that_proves_nothing_is_refused(written, message):
    with pytest.raises(ValueError, match=message):
        pattern(written)

import io
import math
import os
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spot_chaos.drill.evidence import logs
from spot_chaos.drill.evidence.logs import LONGEST_LINE, parse_log
from spot_chaos.history.events import End

T0 = 1_704_067_200  # 2024-01-01T00:00:00Z
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def record(second, text, tag="F", stream="stdout"):
    return f"2024-01-01T00:00:{second:02}.000000000Z {stream} {tag} ".encode() + text + b"\n"


def parsed(*records):
    return [(t - T0, text) for t, text in parse_log(io.BytesIO(b"".join(records)))]


def test_a_line_keeps_its_spaces_and_may_be_empty():
    assert parsed(record(1, b"  two  words "), record(2, b"")) == [(1, "  two  words "), (2, "")]


def test_fragments_are_one_line_with_the_time_of_the_last():
    assert parsed(record(1, b"shutdown ", "P"), record(2, b"fin", "P"), record(3, b"ished")) == [
        (3, "shutdown finished")
    ]


def test_each_stream_joins_its_own_fragments():
    records = [
        record(1, b"shutdown ", "P"),
        record(2, b"not ", "P", "stderr"),
        record(3, b"finished"),
        record(4, b"yet", "F", "stderr"),
    ]
    assert parsed(*records) == [(3, "shutdown finished"), (4, "not yet")]


def test_last_words_with_no_newline_are_kept():
    assert parsed(record(1, b"bye"), record(2, b"shutdown finished", "P")) == [(1, "bye"), (2, "shutdown finished")]


def test_a_last_record_torn_anywhere_gives_no_more_than_was_written():
    last = record(2, b"second")
    text_at = last.index(b"second")
    for length in range(len(last)):
        kept = [(2, last[text_at:length].decode())] if length >= text_at else []
        assert parsed(record(1, b"first"), last[:length]) == [(1, "first"), *kept]


def test_a_damaged_record_does_not_cost_the_next():
    assert parsed(b"\0\0\0\n", b"\xff\xfe stdout F noise\n", record(1, b"kept")) == [(1, "kept")]


@pytest.mark.parametrize(
    "stamp", ["2024-01-01T00:00:01.500000000Z", "2024-01-01T08:00:01.5+08:00", "2023-12-31T20:30:01.500000001-03:30"]
)
def test_a_time_is_the_same_in_any_zone(stamp):
    assert parsed(f"{stamp} stdout F x\n".encode()) == [(1.5, "x")]


def test_invalid_utf8_is_replaced_and_a_character_split_between_fragments_is_not():
    records = [record(1, b"a\xffb"), record(2, b"caf\xc3", "P"), record(3, b"\xa9")]
    assert parsed(*records) == [(1, "a\ufffdb"), (3, "café")]


def test_a_carriage_return_goes_only_from_the_end():
    assert parsed(record(1, b"50%\r100%\r")) == [(1, "50%\r100%")]


def test_a_line_past_the_limit_comes_in_parts_with_nothing_lost():
    fragment = b"x" * (1 << 14)
    fragments = [record(1, fragment, "P")] * (2 * LONGEST_LINE // len(fragment))
    lines = [text for _, text in parsed(*fragments, record(2, b"end"))]
    assert lines == ["x" * LONGEST_LINE, "x" * LONGEST_LINE, "end"]


@seeded
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=12), max_size=5),
    st.integers(1, 9),
)
def test_lines_come_back_wherever_they_were_split(lines, size):
    records = []
    for line in map(str.encode, lines):
        *fragments, last = [line[at : at + size] for at in range(0, len(line) + 1, size)]
        for fragment in fragments:
            records += [record(1, fragment, "P"), record(2, b"noise", stream="stderr")]
        records.append(record(1, last))
    assert [text for second, text in parsed(*records) if second == 1] == lines


STAMPS = [b"2024-01-01T00:00:00Z", b"0001-01-01", b"9999-12-31T23:59:59-23:59", b"2024-13-01T00:00:00Z"]
words = st.sampled_from([*STAMPS, b"stdout", b"stderr", b"P", b"F", b"P:x"]) | st.binary(max_size=4)


@seeded
@given(st.lists(st.lists(words, min_size=2, max_size=5).map(b" ".join), max_size=8))
def test_any_bytes_give_text_and_never_an_error(records):
    lines = list(parse_log(records))
    assert len(lines) <= len(records)
    assert all(math.isfinite(t) and text.encode().decode() == text for t, text in lines)


def test_a_log_that_is_pinned_while_the_others_are_cleared_away_spoils_nothing(
    tmp_path, recorder, recorded, monkeypatch
):
    pins = tmp_path / "pins"
    pins.mkdir()
    (pins / "uid_main_0.log_000000001").write_bytes(record(1, b"shutdown finished"))
    monkeypatch.setattr(logs, "PINS", str(pins))
    monkeypatch.setenv("PATH", os.defpath)
    overtaken_rm = 'rm() { command rm "$2"/*; touch "$2/new_main_0.log_000000002"; rmdir "$2"; }'
    node = SimpleNamespace(command=lambda script, *words: ["bash", "-ec", f"{overtaken_rm}; {script}", "bash", *words])

    logs.record_logs(node, recorder, {"uid": "pod"}, dead=False, clock_offset=0)

    line, end = recorded()
    assert (line.text, type(end)) == ("shutdown finished", End)

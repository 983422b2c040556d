import codecs
import re
from pathlib import Path
from typing import get_args

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.history import read_history
from spot_chaos.history import reader as history
from spot_chaos.history.events import AnyEvent
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.judge import judge
from spot_chaos.scenario.model import Scenario
from support.histories import healthy, workload

CLEAN = healthy().encoded()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "history.jsonl").write_bytes(content)
        return list(read_history(tmp_path / "history.jsonl"))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b"\r\n"),
        codecs.BOM_UTF8 + CLEAN,
        b"\n" + CLEAN.replace(b"\n", b"\n \n"),
    ],
    ids=["clean", "no last newline", "CRLF", "byte-order mark", "blank lines"],
)
def test_a_history_as_people_save_it(read, content):
    assert read(content) == healthy().events()


def test_lines_across_blocks(read):
    drill = healthy()
    for number in range(7):
        drill.log(7, str(number) * 100_003 * number)
    assert read(drill.encoded()) == drill.events()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN[:-9],
        CLEAN.replace(b"shutdown finished", b"shutdown \xff"),
        CLEAN.replace(b'"e":"exit"', b'"e":"exeunt"'),
        CLEAN.replace(b'"code":143', b'"code":"143"'),
        CLEAN.replace(b'"code":143', b'"deep":' + b"[" * 100_000),
    ],
    ids=["torn", "not UTF-8", "unknown event", "wrong type", "nested"],
)
def test_a_damaged_line_is_one_missing_event(read, content):
    events = read(content)
    assert len(events) == len(healthy().events()) - 1
    assert judge(events).verdict == "inconclusive"


@pytest.mark.parametrize(
    "content",
    [b"", b"\n\n", b'{"verdict": "pass"}\n', CLEAN.partition(b"\n")[2], CLEAN.decode().encode("utf-16")],
    ids=["empty", "blank", "a report", "no header", "UTF-16"],
)
def test_what_is_no_history(read, content):
    with pytest.raises(BadInput, match="is not a history"):
        read(content)


def test_a_newer_version_whatever_its_header_holds(read):
    with pytest.raises(BadInput, match=r"version 3.*upgrade"):
        read(b'{"e": "header", "version": 3, "scenario": null}\n')


@pytest.mark.parametrize("before", [b"", CLEAN], ids=["first", "later"])
def test_a_line_past_the_limit(read, before):
    with pytest.raises(BadInput, match="more than 16 MiB"):
        read(before + b"x" * ((history.MAX_LINE_MIB << 20) + 1))


def test_a_bad_scenario_is_said_to_be_the_historys(read):
    with pytest.raises(BadInput, match="history's header cannot be read: unknown cloud 'moon'"):
        judge(read(CLEAN.replace(b'"generic"', b'"moon"')))


def test_an_option_that_is_no_longer_known_changes_nothing(read):
    assert judge(read(CLEAN.replace(b'"seed"', b'"sead"'))) == judge(read(CLEAN))


def test_each_option_has_its_place_in_the_stored_scenario():
    """When this fails after a rename, map the new name to the stored one in `recorded`."""
    assert set(Scenario.model_fields) - {"all"} == set(RecordedScenario.__struct_fields__)


def test_a_missing_file(tmp_path):
    with pytest.raises(BadInput, match=r"cannot read .*No such file"):
        list(read_history(tmp_path / "history.jsonl"))


def test_the_judge_refuses_events_with_no_header_or_no_main_container():
    with pytest.raises(BadInput, match="header"):
        judge(healthy().events()[1:])
    with pytest.raises(BadInput, match="no main container"):
        judge(healthy(app=workload(containers=())).events())


def test_the_page_on_the_format_names_every_event_and_field():
    page = (Path(__file__).parents[3] / "docs/formats.md").read_text()
    rows = {cells[1].strip(" `"): cells[2] for line in page.splitlines() if len(cells := line.split("|")) == 5}
    for event in get_args(AnyEvent):
        fields = set(event.__struct_fields__) - {"t", "src", "n", "of"}
        assert set(re.findall(r"\w+", rows[event.__struct_config__.tag])) == fields

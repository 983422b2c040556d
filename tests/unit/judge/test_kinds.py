import re
import subprocess
import sys
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.judge.kinds import KINDS, check_waivers
from spot_chaos.judge.lines import significant_text
from spot_chaos.scenario.model import Scenario


def test_the_page_of_faults_has_a_heading_for_each_kind():
    page = (Path(__file__).parents[3] / "docs/faults.md").read_text()
    assert re.findall(r"^## (.*)", page, re.M) == list(KINDS)


def test_each_bad_waiver_is_named_with_a_hint():
    with pytest.raises(BadInput) as raised:
        check_waivers(Scenario.of({"waive": ["No-Drain", "resendable", "lost_marker", "no-traffic", "xyz"]}))
    typo, doubt, unknown = str(raised.value).splitlines()
    assert "did you mean 'lost-marker'?" in typo
    assert "cannot be waived" in doubt
    assert "the kinds are notice-missed" in unknown


@pytest.mark.parametrize(
    "text", ["shutdown finished", "Graceful shutdown aborted", "a.b", "oops 12", '"event"', "drained", "took j1"]
)
def test_significant_text_covers_all_that_the_judge_reads(text):
    options = {"marker": ["a.b", "json:log.event=drained"], "failure_line": r"re:oops \d+"}
    scenario = Scenario.of(options | {"job_accepted": r"took (\w+)", "job_finished": r"did (\w+)"})
    assert any(re.fullmatch(regex, text) for regex in significant_text(scenario))
    assert not any(re.search(regex, "axb shutdown") for regex in significant_text(scenario))


def test_the_light_parts_load_neither_the_judge_nor_pydantic():
    code = "import sys, spot_chaos.judge.kinds, spot_chaos.scenario.grace; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "spot_chaos.judge.verdict"} & set(loaded)

import json
from xml.etree import ElementTree

import pytest

from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.history.recorder import recorded
from spot_chaos.report.data import junit_xml, report_json
from spot_chaos.scenario.model import Scenario
from support.results import failing, inconclusive, passing


def test_json_has_the_public_fields():
    report = json.loads(report_json(failing()))
    assert (report["version"], report["verdict"], report["exit_code"]) == (1, "fail", 1)
    assert report["requests"] == {
        "sent": 6400, "ok": 6308, "failed": 0, "unanswered": 92, "resendable": 0, "lost": 92, "lost_first_attempt": 92
    }  # fmt: skip
    assert [report["findings"][0][key] for key in ["kind", "severity", "summary", "fix", "docs"]] == [
        "drain-gave-up",
        "error",
        "The process waited 4.5 s, then exited with 92 requests open.",
        "Raise the hook's wait to 9 s.",
        "docs/faults.md#drain-gave-up",
    ]
    keys = ["name", "node", "outcome", "exit_code", "in_flight_at_signal", "shutdown_s", "margin_s"]
    assert [report["pods"][0][key] for key in keys] == [
        "gateway-7d9f8-healthy",
        "spot-1",
        "drained",
        143,
        812,
        4.5,
        22.5,
    ]


def test_json_holds_no_secret_of_the_scenario():
    scenario = recorded(Scenario(headers={"Authorization": "s3cret"}, body="s3cret", path="/?key=s3cret"))
    report = report_json(passing(scenario=scenario))
    assert b"Authorization" in report
    assert b"s3cret" not in report


@pytest.mark.parametrize(
    ("result", "tag", "counts"),
    [
        (passing(), "system-out", "000"),
        (failing(), "failure", "100"),
        (inconclusive(), "error", "010"),
        (failing(scenario=RecordedScenario(report_only=True)), "skipped", "001"),
    ],
)
def test_junit_agrees_with_the_exit_code(result, tag, counts):
    [suite] = ElementTree.fromstring(junit_xml(result))
    [[body]] = suite
    assert suite.get("failures") + suite.get("errors") + suite.get("skipped") == counts
    assert body.tag == tag
    assert body.text.startswith(result.verdict.upper())


def test_a_junit_failure_names_the_cause():
    assert "drain-gave-up: The process waited" in ElementTree.fromstring(junit_xml(failing()))[0][0][0].get("message")

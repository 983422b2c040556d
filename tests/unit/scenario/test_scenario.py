import json
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.scenario import options
from spot_chaos.scenario.model import Scenario


def test_the_command_line_s_texts_become_values():
    scenario = Scenario.of(
        {"manifests": "k8s", "method": "post", "cloud": "AWS", "window": "2m", "port": 80, "headers": ["A: b: c"]}
    )
    assert (scenario.manifests, scenario.method, scenario.cloud) == ((Path("k8s"),), "POST", "aws")
    assert (scenario.window, scenario.port, scenario.headers) == (120, "80", {"A": "b: c"})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"inflight": 5}, "did you mean 'in_flight'?"),
        ({"marker": {"txt": "a"}}, "did you mean 'text'?"),
        ({"in_flight": 5, "rate": 5}, "exclude each other"),
        ({"job_accepted": "a (.+)"}, "go together"),
        ({"redelivery": 0}, "redelivery needs job_accepted"),
        ({"job_accepted": "a", "job_finished": "(b)"}, "job_accepted: needs exactly one group"),
        ({"path": "orders"}, "path: "),
        ({"name": "../up"}, "name: "),
        ({"timeout": 0}, "timeout: "),
        ({"headers": "Bearer hunter2"}, "'Name: value'"),
        ({"headers": {"A": "hunter2\r\nB: c"}}, "headers.A: "),
    ],
)
def test_a_bad_option_is_named_and_no_header_value_is(given, message):
    with pytest.raises(BadInput) as refusal:
        Scenario.of(given)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_change_keeps_the_rest_and_is_checked():
    scenario = Scenario.of({"marker": "re:by+e", "retries": 2})
    assert scenario.changed({"retries": 1}) == Scenario.of({"marker": "re:by+e", "retries": 1})
    with pytest.raises(BadInput, match="retries"):
        scenario.changed({"retries": -1})


def test_the_stored_form_has_no_secret_and_can_be_read_again():
    scenario = Scenario.of({"headers": {"A": "hunter2"}, "body": "hunter2", "path": "/a?key=hunter2", "marker": "bye"})
    stored = json.dumps(scenario.without_secrets())
    assert "hunter2" not in stored
    assert Scenario.of(json.loads(stored)).marker == scenario.marker


def test_each_option_has_a_flag_and_is_in_the_manual():
    assert {option.name for option in (*options.ALL, options.FLEET)} == set(Scenario.model_fields) - {
        "name",
        "manifests",
    }
    manual = (Path(__file__).parents[3] / "docs/scenario.md").read_text()
    assert [name for name in Scenario.model_fields if f"| `{name.replace('_', '-')}` |" not in manual] == []

from concurrent.futures import ThreadPoolExecutor

import pytest

from spot_chaos.history.facts import Place
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.report.github import announce
from spot_chaos.report.markdown import markdown
from support.results import failing, finding, inconclusive, passing, wave

LIMIT = 1_048_576


@pytest.fixture
def summary(tmp_path, monkeypatch):
    (tmp_path / "repo/k8s").mkdir(parents=True)
    (tmp_path / "repo/k8s/gateway.yaml").touch()
    monkeypatch.chdir(tmp_path / "repo")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path / "repo"))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def announced(result):
    lines = []
    announce(result, lines.append)
    return lines


def test_nothing_happens_outside_actions(summary, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS")
    assert announced(failing()) == []
    assert not summary.exists()


def test_a_finding_is_annotated_on_its_line(summary):
    assert announced(failing(findings=[finding(summary="100% lost", fix="a\nb", pods=[], requests=0)])) == [
        "::error title=gateway%3A drain-gave-up,file=k8s/gateway.yaml,line=17"
        "::100%25 lost%0AFix: a%0Ab%0Ak8s/gateway.yaml:17; see docs/faults.md#drain-gave-up"
    ]


def test_the_path_is_from_the_workspace_wherever_the_drill_ran(summary, monkeypatch, tmp_path):
    (tmp_path / "repo/k8s/a,b:c.yaml").touch()
    monkeypatch.chdir("k8s")
    for file in ["a,b:c.yaml", str(tmp_path / "repo/k8s/a,b:c.yaml")]:
        assert ",file=k8s/a%2Cb%3Ac.yaml,line=3::" in announced(failing(findings=[finding(place=Place(file, 3))]))[0]


@pytest.mark.parametrize("place", [None, Place("<stdin>", 3), Place("../outside.yaml", 3)])
def test_what_is_no_file_of_the_repository_gets_no_line(summary, tmp_path, place):
    (tmp_path / "outside.yaml").touch()
    assert announced(failing(findings=[finding(place=place)]))[0].startswith("::error title=gateway%3A drain-gave-up::")


@pytest.mark.parametrize(
    ("result", "level"),
    [
        (inconclusive(), "error"),
        (failing(findings=[finding(waived=True)]), "warning"),
        (failing(findings=[finding(severity="warning")]), "warning"),
        (failing(scenario=RecordedScenario(report_only=True)), "warning"),
    ],
)
def test_only_what_fails_the_job_is_an_error(summary, result, level):
    assert announced(result)[0].startswith(f"::{level} ")


def test_drills_add_to_the_summary(summary):
    summary.write_text("earlier\n")
    for result in [passing(), wave(40), inconclusive()]:
        announced(result)
    text = summary.read_text().replace("\\", "")
    assert text.startswith("earlier\n")
    assert [line.split()[2] for line in text.splitlines() if line.startswith("###")] == ["PASS", "FAIL", "INCONCLUSIVE"]
    assert "**Fix:** Raise the hook's wait to 9 s." in text
    assert "| gateway-7d9f8-00000 | exited-undrained | 143 |" in text
    assert "and 10 more rows" in text
    assert "task 29 is still queued" in text


def test_many_drills_at_once_keep_within_the_limit_and_each_keeps_its_verdict(summary):
    result = failing(findings=[finding(summary="关" * 3000)] * 10)
    assert len(markdown(result).encode()) * 30 > 2 * LIMIT
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(announced, [result] * 30))
    assert summary.stat().st_size <= LIMIT
    assert summary.read_text().count("FAIL gateway") == 30


def test_a_full_summary_is_left_as_it_is(summary):
    summary.write_bytes(b"x" * (LIMIT - 10))
    announced(failing())
    assert summary.stat().st_size == LIMIT - 10


def test_an_unwritable_summary_is_only_a_warning(summary):
    summary.mkdir()
    [line] = announced(passing())
    assert line.startswith("::warning title=spot-chaos::cannot write the step summary")

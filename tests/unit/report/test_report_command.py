import pytest
from click.testing import CliRunner

from spot_chaos.cli import main
from spot_chaos.report.folder import prepare
from support.histories import gave_up, healthy


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    return lambda: CliRunner().invoke(main, ["report", str(tmp_path)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("history", "verdict", "code"),
    [
        (healthy(), "PASS", 0),
        (gave_up(), "FAIL", 1),
        (gave_up(report_only=True), "FAIL", 0),
    ],
)
def test_the_exit_code_is_the_verdicts(tmp_path, report, history, verdict, code):
    history.write(prepare(tmp_path))
    done = report()
    assert (done.output.split()[0], done.exit_code) == (verdict, code)
    assert verdict in (tmp_path / "report.html").read_text()


def test_a_history_cut_off_anywhere_is_reported_and_never_passes(tmp_path, report):
    whole = healthy().encoded()
    for length in range(whole.index(b"\n") + 1, len(whole) - 5, 293):
        prepare(tmp_path).write_bytes(whole[:length])
        done = report()
        assert (done.output.split()[0], done.exit_code) == ("INCONCLUSIVE", 3), length


def test_a_folder_of_several_drills(tmp_path, report):
    healthy(name="aws").write(prepare(tmp_path / "aws"))
    gave_up(name="gcp").write(prepare(tmp_path / "gcp/run-1"))
    done = report()
    assert done.exit_code == 1
    assert "2 drills: 1 fail, 1 pass" in done.output
    assert (tmp_path / "gcp/run-1/report.json").exists()


def test_a_folder_with_no_history(report):
    done = report()
    assert done.exit_code == 2
    assert "there is no history.jsonl" in done.stderr

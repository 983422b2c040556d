"""`compare` and `run --baseline`, on histories that stand in for a cluster's."""

import io
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from spot_chaos import BadInput
from spot_chaos.cli import main
from spot_chaos.report.folder import prepare, publish
from support.histories import History, gave_up, healthy
from support.manifests import WEB_YAML


def slow(**options):
    return History(**options).evict().drain(seconds=4).kill_node()


def cli(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def said(done):
    return " ".join(done.output.split())


def store(folder, history):
    history.write(prepare(Path(folder)))


def listed(folder):
    drills = json.loads(Path(folder, "index.json").read_text())["drills"]
    return [(drill["name"], drill["verdict"], drill["folder"]) for drill in drills]


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    Path("web.yaml").write_text(WEB_YAML)
    Path("spot-chaos.toml").write_text('manifests = "web.yaml"\n[[drill]]\nname = "a"\n[[drill]]\nname = "b"\n')


@pytest.fixture
def run(monkeypatch):
    """Each drill, by name, records the given kind of history, or is refused."""

    def run(*arguments, **histories):
        class RecordedDrill:
            def __init__(self, plan, cluster, folder, listener, last):
                self.scenario, self.folder = plan.scenario, folder

            def run(self):
                if not (make := histories[self.scenario.name]):
                    raise BadInput("no such image")
                store(self.folder, make(name=self.scenario.name, report_only=self.scenario.report_only))
                return publish(self.folder)

        monkeypatch.setattr("spot_chaos.commands.run.open_cluster", lambda *_, **__: io.StringIO())
        monkeypatch.setattr("spot_chaos.drill.batch.Drill", RecordedDrill)
        return cli("run", *arguments)

    return run


def test_a_slower_drain_is_named_with_its_noise_and_nothing_is_written():
    store("before", healthy())
    store("after", slow())
    files = sorted(Path().rglob("*"))
    done = cli("compare", "before", "after")
    assert done.exit_code == 1
    assert "shutdown 2 s -> 4 s (noise is up to 1 s, by the floor)" in said(done)
    assert "different scenarios" not in said(done)
    assert cli("compare", "after", "before").exit_code == 0
    assert sorted(Path().rglob("*")) == files


def test_json():
    store("before", healthy())
    store("after", gave_up())
    document = json.loads(cli("compare", "before", "after", "--json").stdout)
    [drill] = document["drills"]
    assert (document["exit_code"], drill["before"], drill["after"]) == (1, "pass", "fail")
    assert "drain-gave-up" in drill["new_findings"]


def test_different_scenarios_are_pointed_out():
    store("before", healthy(path="/a?ms=1", image="web:1"))
    store("after", healthy(path="/a?ms=2", image="web:2", retries=1, marker="finished"))
    assert said(cli("compare", "before", "after")).endswith(
        "scenarios: path /a?ms=1 -> /a?ms=2, retries 0 -> 1, marker [] -> [{text: finished}]"
    )


def test_a_query_that_an_earlier_release_hid_is_no_difference():
    store("before", healthy(path="/a?[redacted]"))
    store("after", healthy(path="/a?ms=2"))
    assert "different scenarios" not in said(cli("compare", "before", "after"))


def test_a_folder_with_no_run_is_bad_input():
    store("after", healthy())
    Path("before").mkdir()
    done = cli("compare", "before", "after")
    assert (done.exit_code, "no history.jsonl in or below before" in done.stderr) == (2, True)


def test_drills_that_an_earlier_run_left_are_not_compared(run):
    run("--out", "before", a=healthy, b=healthy)
    run("--out", "after", a=healthy, b=healthy)
    store("after/old", gave_up())
    assert cli("compare", "before", "after").exit_code == 0


def test_a_reformatted_index_still_tells_of_a_refused_drill(run):
    run("--out", "before", a=healthy, b=healthy)
    run("--out", "after", a=healthy, b=None)
    index = Path("after/index.json")
    index.write_text(json.dumps(json.loads(index.read_text()), sort_keys=True))
    assert "1 unknown, 1 unchanged" in said(cli("compare", "before", "after"))


def test_a_history_that_has_gone_is_no_pass(run):
    run("--out", "before", a=healthy, b=healthy)
    shutil.copytree("before", "after")
    shutil.rmtree("after/b")
    assert cli("compare", "before", "after").exit_code == 2


@pytest.mark.parametrize(
    ("now", "flags", "code", "words"),
    [
        (healthy, [], 1, "1 still-failing, 1 unchanged"),
        (healthy, ["--only-regressions"], 0, "b fails with drain-gave-up, and the baseline failed too"),
        (gave_up, ["--only-regressions"], 1, "a it passed, and now fails"),
        (gave_up, ["--only-regressions", "--report-only"], 0, "a it passed, and now fails"),
        (None, ["--only-regressions"], 2, "a: no such image"),
    ],
)
def test_gating_on_regressions(run, now, flags, code, words):
    run("--out", "main", a=healthy, b=gave_up)
    done = run("--baseline", "main", *flags, a=now, b=gave_up)
    assert words in said(done)
    assert done.exit_code == code


def test_a_pass_that_regressed_fails_the_run(run):
    run("web.yaml", "--out", "main", "--repeat", "2", drill=healthy)
    assert run("web.yaml", "--baseline", "main", drill=slow).exit_code == 1
    assert run("web.yaml", "--baseline", "main", drill=healthy).exit_code == 0


@pytest.mark.parametrize("flags", [["--only-regressions"], ["--baseline", "main", "--out", "main"]])
def test_a_baseline_that_cannot_serve_is_refused_before_any_drill(run, flags):
    run("--out", "main", a=healthy, b=healthy)
    assert run(*flags).exit_code == 2
    assert len(listed("main")) == 2


def test_github_gets_the_index_first_and_errors_only_for_regressions(run, monkeypatch):
    run("--out", "main", a=healthy, b=gave_up)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    lines = run("--baseline", "main", "--only-regressions", a=slow, b=gave_up).stdout.splitlines()
    assert [line.split("::")[1] for line in lines if line.startswith("::error")] == ["error title=a%3A regression"]
    summary = Path("summary.md").read_text()
    assert summary.startswith("**2 drills: 1 fail, 1 pass**\n\n| drill | verdict |")
    assert "| a | regression | pass |" in summary


def test_a_run_of_several_writes_their_index(run):
    assert run("--out", "out", "--repeat", "2", a=healthy, b=None).exit_code == 2
    expected = [("b", "bad-input", "b/run-1"), ("b", "bad-input", "b/run-2")]
    assert listed("out") == [*expected, ("a", "pass", "a/run-1"), ("a", "pass", "a/run-2")]


@pytest.mark.parametrize(
    "later", [["web.yaml", "--out", "out"], ["missing.yaml", "--out", "out"], ["web.yaml", "--out", "out/a"]]
)
def test_no_index_survives_a_later_run(run, later):
    run("--out", "out", a=healthy, b=healthy)
    run(*later, drill=gave_up)
    assert list(Path("out").glob("index.*")) == []
    assert 'tests="2"' not in "".join(path.read_text() for path in Path("out").glob("junit.xml"))


def test_a_single_drill_s_files_make_way_for_an_index(run):
    run("web.yaml", "--out", "out", drill=gave_up)
    run("--out", "out", a=healthy, b=healthy)
    assert {path.name for path in Path("out").glob("*.*")} == {"index.html", "index.json", "junit.xml"}


@pytest.mark.parametrize("name", ["index.html", "index.json", "junit.xml"])
def test_someone_else_s_file_stops_several_drills_before_any_runs(run, name):
    Path(name).write_text("mine")
    assert (run("--out", ".").exit_code, Path(name).read_text()) == (2, "mine")


def test_someone_else_s_index_does_not_stop_one_drill(run):
    Path("index.html").write_text("mine")
    assert (run("web.yaml", "--out", ".", drill=healthy).exit_code, Path("index.html").read_text()) == (0, "mine")

import json
import shutil
import subprocess
import sys

import pytest

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.history.recorder import Recorder
from spot_chaos.report import logs
from spot_chaos.report.folder import prepare, publish
from spot_chaos.scenario.model import Scenario
from support.histories import gave_up, healthy

NAMES = ["history.jsonl", "report.json", "report.html", "junit.xml"]


def drill(folder, history):
    history.write(prepare(folder))
    return publish(folder)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_drill_leaves_its_reports_and_logs(tmp_path):
    folder = tmp_path / "new/out"
    assert drill(folder, gave_up()).verdict == "fail"
    assert set(contents(folder)) == {*NAMES, "logs/web-a_app.log", "logs/web-b_app.log"}
    assert json.loads((folder / "report.json").read_bytes())["requests"]["unanswered"] == 3
    assert (folder / "logs/web-a_app.log").read_text().splitlines()[1:] == [
        "2027-01-15T07:59:46.500+00:00 Started Web in 2.5 seconds (process running for 3.1)"
    ]


def test_publishing_again_gives_the_same_files(tmp_path):
    drill(tmp_path, gave_up())
    first = contents(tmp_path)
    publish(tmp_path)
    assert contents(tmp_path) == first


def test_the_next_drill_clears_all_of_ours_and_nothing_else(tmp_path):
    drill(tmp_path, healthy())
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "logs/server.log").write_text("mine")
    shutil.copy(tmp_path / "logs/web-a_app.log", tmp_path / "logs/kept.log")
    shutil.copy(tmp_path / "report.html", tmp_path / "kept.html")
    assert prepare(tmp_path) == tmp_path / "history.jsonl"
    assert set(contents(tmp_path)) == {"notes.txt", "logs/server.log", "logs/kept.log", "kept.html"}


def test_what_a_crashed_drill_left_is_cleared(tmp_path):
    recorder = Recorder()
    recorder.begin(prepare(tmp_path), Scenario())
    recorder.close()
    assert not prepare(tmp_path).exists()
    (tmp_path / "history.jsonl").touch()
    assert not prepare(tmp_path).exists()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("content", [b'{"verdict": "mine"}', b"\xff\xfe\x00"])
def test_a_foreign_file_under_one_of_our_names_stops_the_drill_with_nothing_removed(tmp_path, name, content):
    drill(tmp_path, healthy())
    (tmp_path / name).write_bytes(content)
    before = contents(tmp_path)
    with pytest.raises(BadInput, match=f"did not write: .*{name}"):
        prepare(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "put",
    [
        lambda folder: (folder / "report.html").symlink_to("nowhere"),
        lambda folder: (folder / "history.jsonl").mkdir(),
        lambda folder: (folder / "logs").touch(),
    ],
)
def test_links_and_other_things_in_the_way_are_foreign(tmp_path, put):
    put(tmp_path)
    with pytest.raises(BadInput, match="did not write"):
        prepare(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="cannot write to"):
        prepare(tmp_path / "file/out")


def test_a_foreign_log_under_our_name_is_kept(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/web-a_app.log").write_text("mine")
    drill(tmp_path, healthy())
    assert (tmp_path / "logs/web-a_app.log").read_text() == "mine"
    assert "shutdown finished" in (tmp_path / "logs/web-a_app.2.log").read_text()


def test_any_pod_name_gets_a_file_of_its_own_inside_logs(tmp_path):
    names = ["../../escape", "/absolute", "db-0#2", "db-0/2", "x" * 400, "x" * 401, "-rf", "nul\x00"]
    history = healthy()
    for index, name in enumerate(names):
        history.log(1, f"line of pod {index}", pod=name)
    drill(tmp_path / "a/out", history)
    written = {name: text for name, text in contents(tmp_path).items() if b"line of pod" in text and ".log" in name}
    assert len(written) == len(names)
    assert all(name.startswith("a/out/logs/") and name.count("/") == 3 for name in written)


def test_a_log_longer_than_the_buffer_is_whole_and_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "BUFFER_SIZE", 200)
    history = healthy()
    lines = [f"\x1b[32m{index} \ufffd" for index in range(50)]
    for line in lines:
        history.log(1, line, pod="web-b")
    drill(tmp_path, history)
    assert [line.split(" ", 1)[1] for line in (tmp_path / "logs/web-b_app.log").read_text().splitlines()[2:]] == lines


def test_a_file_that_is_no_history_costs_no_report(tmp_path):
    drill(tmp_path, healthy())
    (tmp_path / "history.jsonl").write_text("oops\n")
    with pytest.raises(BadInput, match="not a history"):
        publish(tmp_path)
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("room", [0, 10, 1000, 8000])
def test_a_full_disk_is_inconclusive_and_leaves_nothing_in_the_way(tmp_path, room):
    healthy().write(prepare(tmp_path))
    limited = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, resource.RLIM_INFINITY))\n"
        "from spot_chaos.cli import main\n"
        f"try: main(['report', {str(tmp_path)!r}])\n"
        "finally: resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)"
    )
    done = subprocess.run([sys.executable, "-B", "-c", limited], capture_output=True, text=True, timeout=120)
    assert done.returncode == Inconclusive.exit_code
    assert done.stderr.startswith("spot-chaos: cannot write the reports")
    assert not (tmp_path / "report.html").exists()
    assert publish(tmp_path).verdict == "pass"
    prepare(tmp_path)
    assert contents(tmp_path) == {}

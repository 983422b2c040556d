from pathlib import Path

import pytest

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.threads import for_each
from spot_chaos.history import events as ev
from spot_chaos.history import read_history
from spot_chaos.history.facts import Container
from spot_chaos.history.recorder import Recorder
from spot_chaos.history.redaction import Redactor
from spot_chaos.scenario.model import Scenario
from support.histories import workload


def line(text):
    return ev.Log(pod="web-a", container="app", text=text)


@pytest.mark.parametrize(
    ("secrets", "text", "shown"),
    [
        (["hunter2"], "hunter2, hunter2", "[redacted], [redacted]"),
        (["pass", "password1"], "password1", "[redacted]"),
        (["a.b*c"], "a.b*c axbbc", "[redacted] axbbc"),
        (["first line\r\n  second line\n"], "key: second line", "key: [redacted]"),
        (["1", "abc", ""], "abc 1", "abc 1"),
        (["shutdown"], "shutdown finished, password shutdown", "shutdown finished, password [redacted]"),
    ],
    ids=["every one", "the longest", "no regex", "line by line", "too short", "a marker is spared"],
)
def test_redaction(secrets, text, shown):
    redactor = Redactor()
    for secret in secrets:
        redactor.hide([secret])
    redactor.spare(["shutdown finished"])
    assert redactor.redact(text) == shown


def test_a_marker_that_matches_anyway_spares_no_secret():
    redactor = Redactor()
    redactor.hide(["hunter2"])
    redactor.spare(["closed .* pool"])
    assert redactor.redact("closed the hunter2 pool") == "closed the [redacted] pool"


def test_the_header_comes_first_and_holds_no_secret(tmp_path):
    recorder, path = Recorder(), tmp_path / "history.jsonl"
    recorder.drill.emit(line("early"))
    recorder.begin(path, Scenario.of({"headers": "X-Key: hunter2", "body": "hunter2", "path": "/a?key=hunter2"}))
    recorder.drill.emit(line("late"))
    recorder.close()
    assert [type(event) for event in read_history(path)] == [ev.Header, ev.Log, ev.Log, ev.Closed, ev.End]
    assert b"hunter2" not in path.read_bytes()


def test_neither_the_history_nor_a_listener_gets_a_secret(tmp_path):
    heard, path = [], tmp_path / "history.jsonl"
    recorder = Recorder(heard.append)
    recorder.redactor.hide(["hunter2"])
    recorder.begin(path, Scenario())
    app = workload(containers=(Container(name="app", command=("serve", "--key=hunter2")),))
    recorder.drill.emit_all([line("hunter2"), ev.PodWarning(pod="a", reason="b", message="hunter2")])
    recorder.drill.emit(ev.Deployed(workload=app))
    recorder.trouble("hunter2")
    recorder.close()
    for text in (path.read_text(), repr(heard)):
        assert (text.count("hunter2"), text.count("[redacted]")) == (0, 4)


def test_a_source_is_numbered_in_order_across_threads_and_says_nothing_after_its_end(recorder, recorded):
    source = recorder.source("log")
    for_each(range(4), lambda _: [source.emit(line("x")) for _ in range(25)])
    source.end()
    source.emit(line("too late"))
    assert [(event.src, event.n) for event in recorded()] == [("log", n) for n in range(1, 102)]
    assert isinstance(recorded()[-1], ev.End)


def test_closing_names_every_source_and_vouches_only_for_its_own(recorder, recorded):
    recorder.source("silent")
    recorder.announce("load")
    recorder.close()
    recorder.append(b"too late\n")
    closed, end = recorded()
    assert (closed.sources, end.src) == (["drill", "silent", "load"], "drill")
    with pytest.raises(Inconclusive, match="the drill is over"):
        recorder.waiter.check()


def test_trouble_is_recorded_once_and_the_first_ends_the_waits(recorder, recorded):
    for message in ("node died", "node died", "API died"):
        recorder.trouble(message, since=12.0)
    assert [(event.t, event.message) for event in recorded()] == [(12.0, "node died"), (12.0, "API died")]
    with pytest.raises(Inconclusive, match="node died"):
        recorder.waiter.check()


@pytest.mark.parametrize(("error", "opening"), [(Inconclusive("gone"), "gone"), (KeyError("bug"), "Traceback")])
def test_a_background_failure_is_trouble(recorder, recorded, error, opening):
    def fail():
        raise error

    recorder.spawn(fail).result(60)
    (trouble,) = recorded()
    assert trouble.message.startswith(opening)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_inconclusive():
    recorder = Recorder()
    with pytest.raises(Inconclusive, match=r"cannot write the history.*No space"):
        recorder.begin(Path("/dev/full"), Scenario())
    with pytest.raises(Inconclusive, match="No space"):
        recorder.close()


@pytest.mark.parametrize("logged", ['{"password":"p@ss\\"word"}', "postgres://u:p%40ss%22word@db"])
def test_an_escaped_secret_is_hidden(logged):
    redactor = Redactor()
    redactor.hide(['p@ss"word'])
    assert "[redacted]" in redactor.redact(logged)


def test_a_query_string_echoed_by_an_access_log_is_hidden():
    redactor = Redactor()
    redactor.hide(Scenario(path="/a?token=hunter2").secret_values())
    assert "hunter2" not in redactor.redact("GET /a?token=hunter2 200")

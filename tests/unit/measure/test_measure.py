"""`spot-chaos measure`, on real processes."""

import json
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner

from spot_chaos.cli import main
from spot_chaos.load import warmup
from spot_chaos.scenario.grace import grace_for
from support.load import Server, eventually, free_port, has_ended

# Answers slowly, leaves a daemon behind, and on SIGTERM drains, dies or carries on.
SERVICE = """
import os, signal, subprocess, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

port, mode = int(sys.argv[1]), sys.argv[2]
daemon = subprocess.run(["sh", "-c", "setsid sleep 600 >&2 & echo $!"], stdout=subprocess.PIPE, text=True).stdout

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        print("asked for", self.path, "with", self.headers["X-Key"], flush=True)
        if mode == "crash":
            os._exit(7)
        time.sleep(0.05 if mode in ("ignore", "quick") else 0.6 + self.client_address[1] % 40 / 100)
        self.send_response(204)
        self.end_headers()

ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
server.daemon_threads = False
if mode not in ("die", "quick"):
    signal.signal(signal.SIGTERM, lambda *_: mode == "ignore" or threading.Thread(target=server.shutdown).start())
with open("pids", "a") as file:
    print(os.getpid(), daemon, file=file)
server.serve_forever(0.05)
server.server_close()
os.write(1, b"\\xff not text\\r\\nshutdown finished")
with open("last-moment", "w") as file:
    file.write(str(time.time()))
os._exit(0)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "service.py").write_text(SERVICE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.setattr(warmup, "QUIET_S", 0.1)
    return tmp_path


def arguments(mode, *flags):
    port = str(free_port())
    url = f"http://127.0.0.1:{port}/work?token=sesame"
    return [
        "measure",
        "--url",
        url,
        "--out",
        "out",
        "--in-flight",
        "16",
        *flags,
        "--",
        sys.executable,
        "-S",  # without coverage, which crashes when two threads call os._exit at once
        "service.py",
        port,
        mode,
    ]


def invoke(words):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    return result.exit_code, " ".join(result.output.split())


def read(folder, run=1):
    report = json.loads((folder / f"out/run-{run}/report.json").read_text())
    return report, [json.loads(line) for line in (folder / f"out/run-{run}/history.jsonl").read_text().splitlines()]


def started(folder):
    path = folder / "pids"
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


def test_a_draining_process_passes_in_each_run_and_gets_a_grace(folder):
    code, output = invoke(arguments("drain", "--runs", "2", "--prestop", "10", "--header", "X-Key: hunter22"))
    assert code == 0, output
    reports = [read(folder, run)[0] for run in (1, 2)]
    assert [(report["verdict"], report["pods"][0]["outcome"]) for report in reports] == [("pass", "drained")] * 2
    worst_s = max(report["pods"][0]["shutdown_s"] for report in reports)
    assert f"terminationGracePeriodSeconds: {grace_for(10, worst_s)}," in output
    assert "median" in output
    assert "P99" not in output

    history = read(folder, 2)[1]
    times = {event["e"]: event["t"] for event in history}
    assert times["request"] < times["notice"] <= times["deleting"] < times["signal"]
    assert times["signal"] < float((folder / "last-moment").read_text()) < times["exit"]
    assert "node-kill" not in times
    lines = [event["text"] for event in history if event["e"] == "log"]
    assert lines[-2:] == ["\ufffd not text", "shutdown finished"]
    assert any("asked for /work?token=[redacted]" in line for line in lines)
    assert "hunter22" not in str(history)
    assert "sesame" not in str(history)
    assert len(started(folder)) == 4
    assert not any(map(psutil.pid_exists, started(folder)))


def test_a_process_that_dies_at_the_signal_fails_and_an_older_run_is_cleared(folder):
    code, output = invoke(arguments("die", "--runs", "1"))
    report, _ = read(folder)
    assert (code, report["pods"][0]["outcome"], report["pods"][0]["exit_code"]) == (1, "exited-undrained", 143)
    assert "until every run drains" in output

    (folder / "out/run-1").rename(folder / "out/run-5")
    (folder / "out/run-5/mine.txt").touch()
    code, output = invoke(arguments("crash", "--runs", "3"))
    assert code == 3
    assert "the command exited with 7 before it was told to stop" in output
    assert [path.name for path in (folder / "out/run-5").rglob("*") if path.is_file()] == ["mine.txt"]
    assert not (folder / "out/run-2").exists()


def test_a_process_with_no_drain_and_nothing_open_does_not_pass(folder):
    code, _ = invoke(arguments("quick", "--runs", "1"))
    assert (code, read(folder)[0]["findings"][0]["kind"]) == (3, "unproven-drain")


def test_a_password_on_the_command_line_is_hidden(folder):
    words = [*arguments("crash", "--runs", "1")[:-5], "sh", "-c", 'echo "$0"', "--db-password=plum-Tiger-4471"]
    _, output = invoke(words)
    assert "--db-password=[redacted]" in output
    assert "plum-Tiger" not in (folder / "out/run-1/history.jsonl").read_text()


def test_a_process_that_ignores_the_signal_is_killed_at_its_grace(folder):
    code, output = invoke(arguments("ignore", "--runs", "1", "--grace", "200ms"))
    [pod] = read(folder)[0]["pods"]
    assert (code, pod["outcome"], pod["exit_code"]) == (1, "killed-at-grace", 137)
    assert pod["shutdown_s"] >= 0.2
    assert "raise --grace" in output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_leaves_no_process(folder, number):
    program = "import signal; signal.signal(2, signal.default_int_handler); from spot_chaos.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, *arguments("ignore")], stderr=subprocess.DEVNULL) as cli:
        eventually(lambda: started(folder))
        family = psutil.Process(cli.pid).children(recursive=True)
        cli.send_signal(number)
    assert set(started(folder)) < {process.pid for process in family}
    if number == signal.SIGKILL:
        eventually(lambda: all(map(has_ended, family)))
    else:
        assert cli.returncode == 130
        assert all(map(has_ended, family))


def test_a_dead_keeper_is_inconclusive_and_its_command_still_ends(folder):
    script = "echo $$ > pids; kill -9 $PPID; exec sleep 600"
    code, output = invoke(["measure", "--url", f"http://127.0.0.1:{free_port()}", "--", "sh", "-c", script])
    assert code == 3
    assert "the process that watched the command has died" in output
    with suppress(psutil.NoSuchProcess):
        command = psutil.Process(*started(folder))
        eventually(lambda: has_ended(command))


def test_it_refuses_a_port_that_is_taken(folder):
    with Server() as server:
        code, output = invoke(["measure", "--url", server.url, "--", sys.executable, "service.py"])
    assert (code, server.arrivals, started(folder)) == (2, [], [])
    assert "something already listens" in output


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["--", "sh", "-c", "echo no config; exit 4"], "exited with 4 before it was told to stop no config"),
        (["--", "true"], "must stay in the foreground"),
        (["--ready-timeout", "0.1", "--", "sleep", "600"], "nothing listened"),
        (["--grace", "soon", "--", "true"], "not a duration"),
        (["--url", "localhost:80", "--", "true"], "needs http://"),
    ],
)
def test_bad_input(words, complaint):
    code, output = invoke(["measure", "--url", f"http://127.0.0.1:{free_port()}", *words])
    assert code == 2
    assert complaint in output

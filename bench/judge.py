"""Times `spot-chaos report` on histories of up to 1,000,000 requests, and with --huge on one of 10,000,000."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container, Workload
from spot_chaos.history.recorder import Recorder
from spot_chaos.scenario.model import Scenario

T0 = 1_800_000_000.0
FIRST_AT, DELETED_AT, SIGNAL_AT, EXIT_AT, LAST_AT = (T0 + seconds for seconds in (-20, 3, 6, 11, 80))
LATENCY_S = 0.3
JUDGE_ALONE = "import sys, pathlib; from spot_chaos import history, judge; "
JUDGE_ALONE += "judge.judge(history.read_history(pathlib.Path(sys.argv[1])))"


def cluster() -> Iterator[ev.Event]:
    """A pod that gives up its drain, so that there are losses to explain."""
    workload = Workload(kind="Deployment", name="web", replicas=2, containers=(Container(name="app"),))
    yield ev.Deployed(t=FIRST_AT, workload=workload)
    yield ev.PodPlaced(t=FIRST_AT, pod="doomed", node="spot")
    yield ev.PodPlaced(t=FIRST_AT, pod="survivor", node="on-demand")
    yield ev.Steady(t=T0, since=FIRST_AT, timeout_s=10)
    yield ev.Notice(t=T0, node="spot", deadline=T0 + 60)
    yield ev.PodDeleting(t=DELETED_AT, pod="doomed", grace_s=30)
    yield ev.StopSignal(t=SIGNAL_AT, pod="doomed", container="app", signal=15)
    yield ev.Exit(t=EXIT_AT, pod="doomed", container="app", code=143)
    yield ev.NodeKill(t=T0 + 60, node="spot")


def traffic(requests: int) -> Iterator[ev.Event]:
    """Half of the requests open a connection, and half use one of two pooled ones."""
    for number in range(requests):
        start = FIRST_AT + (LAST_AT - FIRST_AT) * number / requests
        end, pooled = start + LATENCY_S, number % 2 == 1
        doomed = number % 4 < 2 and start < (EXIT_AT if pooled else DELETED_AT)
        port = 1000 + doomed if pooled else 32768 + number // 2 % 28000
        if not pooled or number < 4:
            yield ev.Connection(t=start, port=port, pod="doomed" if doomed else "survivor")
        cut = doomed and end > EXIT_AT
        yield ev.RequestStart(t=start, id=number)
        yield ev.RequestEnd(
            t=EXIT_AT if cut else end,
            id=number,
            error="cut" if cut else None,
            status=200,
            port=port,
            opened=FIRST_AT if pooled else 0,
        )


def access_log(lines: int) -> Iterator[ev.Event]:
    for number in range(lines):
        text = f'10.244.1.1 - - [02/Jan/2027:09:00:00 +0000] "GET /orders/{number} HTTP/1.1" 200 512 "-" "locust/2.49"'
        yield ev.Log(t=FIRST_AT + (EXIT_AT - FIRST_AT) * number / lines, pod="doomed", container="app", text=text)


def write(folder: Path, requests: int, log_lines: int) -> None:
    recorder = Recorder()
    recorder.begin(folder / "history.jsonl", Scenario())
    log = ev.log_source("doomed", "app")
    for name, events in (("cluster", cluster()), ("load", traffic(requests)), (log, access_log(log_lines))):
        source = recorder.source(name)
        while batch := list(islice(events, 10_000)):
            source.emit_all(batch)
        source.end()
    recorder.close()


def run(command: list[str | Path]) -> tuple[float, str]:
    """The CPU time, which a busy machine disturbs the least, and all the figures as text."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, _, usage = os.wait4(process.pid, 0)
    cpu_s = usage.ru_utime + usage.ru_stime
    mebibytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return cpu_s, f"{time.monotonic() - start:5.1f} s, CPU {cpu_s:5.1f} s, {mebibytes:4.0f} MiB"


def measure(requests: int, log_lines: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, requests, log_lines)
        _, judged = run([sys.executable, "-c", JUDGE_ALONE, folder / "history.jsonl"])
        cpu_s, reported = run([Path(sys.executable).with_name("spot-chaos"), "report", folder])
        report = json.loads((folder / "report.json").read_bytes())
        if (report["verdict"], report["requests"]["sent"]) != ("fail", requests):
            sys.exit(f"misjudged: {report['verdict']}, {report['requests']}")
        page_kb = (folder / "report.html").stat().st_size // 1000
    print(f"{requests:9,} requests, {log_lines:9,} log lines | judge {judged} | report {reported}, page {page_kb} kB")
    return cpu_s


if __name__ == "__main__":
    small, large = measure(100_000, 100), measure(1_000_000, 100)
    print(f"ten times the requests cost {large / small:.1f} times the CPU")
    measure(1000, 1_000_000)
    if "--huge" in sys.argv:
        measure(10_000_000, 100)

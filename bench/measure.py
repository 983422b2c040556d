"""The exit times that `spot-chaos measure` records for the gateway's jar, against the kernel's own word (Linux).

python bench/measure.py [FLAGS OF MEASURE...]
"""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

JAR = Path(__file__).parents[1] / "workloads/gateway/target/gateway.jar"
MOST_ERROR_S = 0.1


def running_java(measure: psutil.Process) -> int | None:
    for child in measure.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.name() == "java" and child.status() != psutil.STATUS_ZOMBIE:
                return child.pid
    return None


def exit_time(pid: int) -> float:
    with open(os.pidfd_open(pid), "rb") as process:  # noqa: PTH123
        select.select([process], [], [], 900)
        return time.time()


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as out:
        flags = ["--url", f"http://127.0.0.1:{port}/tasks", "--in-flight", "800", "--out", out, *sys.argv[1:]]
        program = str(Path(sys.executable).with_name("spot-chaos"))
        command = [program, "measure", *flags, "--", "java", "-jar", str(JAR)]
        seen = []
        with subprocess.Popen(command, env={**os.environ, "SERVER_PORT": str(port)}) as measure:
            watched = psutil.Process(measure.pid)
            while measure.poll() is None:
                if pid := running_java(watched):
                    seen.append(exit_time(pid))
                time.sleep(0.2)
        lines = [
            line for history in Path(out).glob("run-*/history.jsonl") for line in history.read_bytes().splitlines()
        ]
    recorded = sorted(event["t"] for event in map(json.loads, lines) if event["e"] == "exit")
    errors_s = [ours - truth for ours, truth in zip(recorded, seen, strict=True)]
    print("Recorded exit minus observed exit:", ", ".join(f"{1000 * error_s:+.1f} ms" for error_s in errors_s))
    sys.exit(0 if max(map(abs, errors_s)) <= MOST_ERROR_S else "a target was missed")


if __name__ == "__main__":
    main()

"""What the benchmarks share: running programs, and reading what a drill wrote."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"


def sh(*command: object, codes: tuple[int, ...] = (0,), **options: Any) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
    if done.returncode not in codes:
        raise SystemExit(f"{done.args} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def timed(*command: object, **options: Any) -> float:
    began = time.monotonic()
    sh(*command, **options)
    return time.monotonic() - began


def reports(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(folder.rglob("report.json"))]


def outcome(report: dict[str, Any]) -> str:
    """The verdict, and the first finding of one that is not a pass."""
    return "pass" if report["verdict"] == "pass" else f"{report['verdict']}: {report['findings'][0]['kind']}"


@contextmanager
def kept_cluster(*options: object) -> Iterator[None]:
    sh("spot-chaos", "up", *options)
    try:
        yield
    finally:
        sh("spot-chaos", "down")

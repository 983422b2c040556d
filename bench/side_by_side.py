"""The suite of faults side by side, on nodes that lack its image and then on the same nodes, and one by one."""

import argparse
import os
import resource
import tempfile
from pathlib import Path

import psutil
from commands import WORKLOADS, kept_cluster, outcome, reports, sh, timed

SUITE = sorted(WORKLOADS.glob("faults/*/spot-chaos.toml"))


def cpu_seconds() -> tuple[float, float]:
    """The whole machine's so far, and that of our children."""
    machine, children = psutil.cpu_times(), resource.getrusage(resource.RUSAGE_CHILDREN)
    return machine.user + machine.nice + machine.system, children.ru_utime + children.ru_stime


def run_suite(label: str, jobs: int) -> tuple[float, list[str]]:
    """Its time, and each drill's first finding."""
    with tempfile.TemporaryDirectory() as out:
        before = cpu_seconds()
        seconds = timed("spot-chaos", "run", *SUITE, "--jobs", jobs, "--out", out, codes=(1,))
        machine, own = (now - then for now, then in zip(cpu_seconds(), before, strict=True))
        print(f"{len(SUITE)} drills, {jobs} at a time, {label}: {seconds:.0f} s")
        print(f"  {machine:.0f} CPU-s on {os.cpu_count()} cores, {own:.0f} of them the command's own", flush=True)
        return seconds, [outcome(report) for report in reports(Path(out))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=6)
    jobs = parser.parse_args().jobs
    with kept_cluster("--jobs", jobs):
        together = {label: run_suite(label, jobs) for label in ("on new nodes", "with the image in place")}
    with kept_cluster(), tempfile.TemporaryDirectory() as out:
        sh("spot-chaos", "run", WORKLOADS / "healthy/python/spot-chaos.toml", "--repeat", 2, "--out", out)
        one_by_one_s, expected = run_suite("with the image in place", 1)
    for label, (seconds, findings) in together.items():
        if differences := [pair for pair in zip(expected, findings, strict=True) if pair[0] != pair[1]]:
            raise SystemExit(f"the first findings differ {label}: {differences}")
        print(f"{label}: {one_by_one_s / seconds:.2f} times faster (goal 3), with the same first findings")


if __name__ == "__main__":
    main()

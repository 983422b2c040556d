"""The suite of faults one by one and side by side, each on a new kept cluster of its size."""

import argparse
import os
import resource
import tempfile
from pathlib import Path

import psutil
from commands import WORKLOADS, kept_cluster, outcome, reports, timed


def cpu_seconds() -> tuple[float, float]:
    """The whole machine's so far, and that of our children."""
    machine, children = psutil.cpu_times(), resource.getrusage(resource.RUSAGE_CHILDREN)
    return machine.user + machine.nice + machine.system, children.ru_utime + children.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=6)
    jobs = parser.parse_args().jobs
    suite = sorted(WORKLOADS.glob("faults/*/spot-chaos.toml"))
    seconds, findings = {}, {}
    with tempfile.TemporaryDirectory() as temporary:
        for count in (jobs, 1):
            out = Path(temporary, str(count))
            with kept_cluster("--jobs", count):
                before = cpu_seconds()
                seconds[count] = timed("spot-chaos", "run", *suite, "--jobs", count, "--out", out, codes=(1,))
                machine, own = (now - then for now, then in zip(cpu_seconds(), before, strict=True))
            findings[count] = [outcome(report) for report in reports(out)]
            print(f"{len(suite)} drills, {count} at a time: {seconds[count]:.0f} s")
            print(f"  {machine:.0f} CPU-s on {os.cpu_count()} cores, {own:.0f} of them the command's own", flush=True)
    print(f"{seconds[1] / seconds[jobs]:.2f} times faster (goal 3)")
    if differences := [pair for pair in zip(findings[1], findings[jobs], strict=True) if pair[0] != pair[1]]:
        raise SystemExit(f"the first findings differ: {differences}")
    print("with the same first findings")


if __name__ == "__main__":
    main()

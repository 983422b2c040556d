"""The same verdict every time: healthy, faulty and stock Spring Boot drills, repeated idle and with busy CPUs."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from commands import WORKLOADS, kept_cluster, outcome, reports, sh

FAULTS = ("endpoint-race", "false-marker", "grace-overrun")
BURN = "import time\nend = time.time() + 7200\nwhile time.time() < end: pass"


@contextmanager
def busy_cpus() -> Iterator[None]:
    burners = [subprocess.Popen([sys.executable, "-c", BURN]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=4)
    arguments = parser.parse_args()
    broken = []

    def repeat(name: str, workload: str, times: int, *options: object, jobs: int = arguments.jobs) -> Counter[str]:
        out, scenario = arguments.out / name, WORKLOADS / workload / "spot-chaos.toml"
        sh("spot-chaos", "run", scenario, *options, "--repeat", times, "--jobs", jobs, "--out", out, codes=(0, 1, 3))
        tally = Counter(map(outcome, reports(out)))
        print(f"{name}: {dict(tally)}", flush=True)
        return tally

    with kept_cluster("--jobs", arguments.jobs):
        for state, machine in (("idle", nullcontext), ("contended", busy_cpus)):
            with machine():
                healthy = repeat(f"{state}/healthy", "healthy/python", 50)
                faulty = sum((repeat(f"{state}/{fault}", f"faults/{fault}", 5) for fault in FAULTS), Counter[str]())
            unsure = sum(count for name, count in (healthy + faulty).items() if name.startswith("inconclusive"))
            if any(name.startswith("fail") for name in healthy) or faulty["pass"] or (state == "idle" and unsure > 2):
                broken.append(state)
        for ms in (1, 30, 500):
            tally = repeat(f"spring/{ms}ms", "healthy/spring", 20, "--path", f"/work?ms={ms}", jobs=1)
            if {name.partition(":")[0] for name in tally} not in ({"pass"}, {"fail"}):
                broken.append(f"Spring Boot at {ms} ms")
    if broken:
        raise SystemExit(f"not repeatable: {', '.join(broken)}")


if __name__ == "__main__":
    main()

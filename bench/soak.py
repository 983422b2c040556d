"""The same verdict every time: healthy and faulty drills, repeated on an idle machine and on a starved one."""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from commands import WORKLOADS, outcome, reports, sh

from spot_chaos.cluster.engine import cache_folder

FAULTS = ("endpoint-race", "false-marker", "grace-overrun")
BURN = "import time\nend = time.time() + 7200\nwhile time.time() < end: pass"
# Each line runs on a cluster of its own, beside the others: on one cluster, drills take turns while the CPUs are busy.
IDLE = [[("healthy/python", 10)]] * 3
STARVED = [
    [("healthy/python", 12), (f"faults/{FAULTS[0]}", 5)],
    [("healthy/python", 12), (f"faults/{FAULTS[1]}", 5)],
    [("healthy/spring", 4), ("healthy/python", 2), (f"faults/{FAULTS[2]}", 5)],
]


@contextmanager
def busy_containers() -> Iterator[None]:
    """CPUs are shared out by cgroup, so a busy process of ours would starve no node."""
    burn = ["--network", "none", "--cpu-shares", 8192, "--entrypoint", "python3", "spot-chaos/faulty:dev", "-c", BURN]
    burners = [sh("docker", "run", "--detach", "--rm", *burn).strip() for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        sh("docker", "rm", "--force", *burners)


def repeat(lines: list[list[tuple[str, int]]], clusters: list[dict[str, str]], out: Path) -> dict[str, Counter[str]]:
    tallies = {workload: Counter[str]() for line in lines for workload, _ in line}

    def run(number: int) -> None:
        for workload, times in lines[number]:
            folder, scenario = out / str(number) / workload, WORKLOADS / workload / "spot-chaos.toml"
            sh("spot-chaos", "run", scenario, "--repeat", times, "--out", folder, codes=(0, 1, 3), env=clusters[number])
            tallies[workload].update(map(outcome, reports(folder)))

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, range(len(lines))))
    for workload, tally in tallies.items():
        print(f"{out.name} {workload}: {dict(tally)}", flush=True)
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    clusters = [os.environ | {"XDG_CACHE_HOME": str(cache_folder() / f"soak-{n}")} for n in range(len(STARVED))]
    try:
        for env in clusters:
            sh("spot-chaos", "up", env=env)
        idle = repeat(IDLE, clusters, out / "idle")
        with busy_containers():
            starved = repeat(STARVED, clusters, out / "starved")
    finally:
        for env in clusters:
            sh("spot-chaos", "down", env=env)
    wrong = [f"idle {workload}" for workload, tally in idle.items() if set(tally) != {"pass"}]
    for workload, tally in starved.items():
        if any(name.startswith("fail" if workload.startswith("healthy") else "pass") for name in tally):
            wrong.append(f"starved {workload}")
    if wrong:
        raise SystemExit(f"not repeatable: {', '.join(wrong)}")


if __name__ == "__main__":
    main()

"""What each setting for small machines saves: a new cluster and two drills, with all of them and without each."""

import argparse
import os
import statistics
import tempfile

import psutil
from commands import WORKLOADS, sh, timed

from spot_chaos.cluster.few_cores import Saving

SCENARIO = WORKLOADS / "healthy/python/spot-chaos.toml"


def busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def measure(savings: set[Saving]) -> tuple[float, float, float]:
    """The time and the CPU time to bring a cluster up, and the CPU time of the drills."""
    env = os.environ | {"SPOT_CHAOS_SAVINGS": ",".join(savings)}
    try:
        began = busy_seconds()
        up_s = timed("spot-chaos", "up", "--jobs", 2, env=env)
        ready = busy_seconds()
        with tempfile.TemporaryDirectory() as out:
            sh("spot-chaos", "run", SCENARIO, "--repeat", 2, "--jobs", 2, "--out", out, env=env)
        return up_s, ready - began, busy_seconds() - ready
    finally:
        sh("spot-chaos", "down", env=env)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    choices = {"all": set(Saving)} | {f"no {saving}": set(Saving) - {saving} for saving in Saving}
    rounds = [{name: measure(each) for name, each in choices.items()} for _ in range(parser.parse_args().rounds)]
    medians = {
        name: [statistics.median(each) for each in zip(*(one[name] for one in rounds), strict=True)] for name in choices
    }
    for name, figures in medians.items():
        labels = ("s up", "CPU-s up", "CPU-s drilling")
        cells = [
            f"{value:.1f} {label} ({value / base:.2f})"
            for value, base, label in zip(figures, medians["all"], labels, strict=True)
        ]
        print(f"{name:<12}{', '.join(cells)}")


if __name__ == "__main__":
    main()

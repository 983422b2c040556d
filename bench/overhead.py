"""A drill's overhead against the same drill by hand: cold, on a kept cluster, and after a rebuild of the jar.

Overhead is the whole command's time, less the pods' start, the baseline, the time from the notice to the marker, and
the replacement's start.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import uuid
import zipfile
from collections import defaultdict
from pathlib import Path

from by_hand import drill_by_hand
from commands import WORKLOADS, kept_cluster, reports, sh, timed

IMAGE = "spot-chaos/java:bench"
PATH = "/work?ms=30"
GOALS = {"cold": 1 / 4, "kept": 1 / 20, "rebuilt": 1 / 10, "revived": 1 / 20}
# The plugins of this project's own tests take half a second to load, and are not part of the product.
FRONTS = {
    "command": ["spot-chaos", "run"],
    "pytest": ["pytest", "--disable-plugin-autoload", "-p", "spot_chaos", "spot-chaos.toml"],
}


def build(folder: Path) -> None:
    """The plain Java service, each time with a jar that differs."""
    context = shutil.copytree(WORKLOADS / "healthy/java", folder / "image", dirs_exist_ok=True)
    with zipfile.ZipFile(context / "target/service.jar", "a") as jar:
        jar.writestr("build", uuid.uuid4().hex)
    base = ["--build-arg", "JRE_IMAGE"] if "JRE_IMAGE" in os.environ else []
    sh("docker", "build", "--quiet", "--tag", IMAGE, *base, context)


def drill(folder: Path, front: str) -> tuple[dict[str, float], float]:
    shutil.rmtree(folder / "spot-chaos-out", ignore_errors=True)
    total = timed(*FRONTS[front], cwd=folder)
    (report,) = reports(folder / "spot-chaos-out")
    steps = {phase["name"]: phase["seconds"] for phase in report["phases"]}
    steps["outside the drill"] = total - sum(steps.values())
    (pod,) = report["pods"]
    replacement_s = report["recovered_at"] - pod["exit_at"]
    return steps, steps["starting the pods"] + steps["baseline"] + pod["marker_at"] + replacement_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", nargs="+", default=["by-hand", *GOALS], choices=["by-hand", *GOALS])
    arguments = parser.parse_args()
    overheads: dict[tuple[str, str], list[float]] = defaultdict(list)

    def note(case: str, front: str, steps: dict[str, float], own_s: float) -> None:
        overheads[case, front].append(sum(steps.values()) - own_s)
        listed = ", ".join(f"{name} {seconds:.1f}" for name, seconds in steps.items())
        print(f"{case} {front}: {overheads[case, front][-1]:.1f} s overhead, {own_s:.1f} s own ({listed})", flush=True)

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        manifest = folder / "service.yaml"
        manifest.write_text(
            (WORKLOADS / "healthy/python/service.yaml").read_text().replace("spot-chaos/faulty:dev", IMAGE)
        )
        (folder / "spot-chaos.toml").write_text(f'manifests = "service.yaml"\npath = "{PATH}"\neviction_delay = 0')
        build(folder)
        sh("spot-chaos", "down")
        for _ in range(arguments.rounds):
            if "by-hand" in arguments.cases:
                note("by-hand", "kubectl", *drill_by_hand(folder, manifest, IMAGE, PATH))
            for front in FRONTS if "cold" in arguments.cases else ():
                note("cold", front, *drill(folder, front))
        with kept_cluster():
            for _ in range(2):  # once for each spot node, to bring it the image
                drill(folder, "command")
            for case in (case for case in ("kept", "rebuilt") if case in arguments.cases):
                for front in [*FRONTS] * arguments.rounds:
                    if case == "rebuilt":
                        build(folder)
                    note(case, front, *drill(folder, front))
        if "revived" in arguments.cases:
            with kept_cluster("--nodes", 1):  # so each drill gets the node that the one before has just killed
                drill(folder, "command")
                for _ in range(arguments.rounds):
                    note("revived", "command", *drill(folder, "command"))

    by_hand = statistics.median(overheads.pop(("by-hand", "kubectl"), [float("nan")]))
    print(f"\nMedians of {arguments.rounds}. By hand: {by_hand:.1f} s of overhead.")
    for (case, front), seconds in overheads.items():
        median = statistics.median(seconds)
        print(f"{case:<8}{front:<8}{median:5.1f} s   {median / by_hand:.3f} of it (goal {GOALS[case]:.3f})")


if __name__ == "__main__":
    main()

"""How `budget` scales with the workloads, and what a file at the size limit costs. `scaling` or `size` runs one."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count, cycle
from pathlib import Path

from spot_chaos._util.files import MOST_BYTES
from spot_chaos.manifests.documents import MOST_COLLECTIONS, MOST_OBJECTS

WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: SPACE}
spec:
  selector: {matchLabels: {tier: web, app: NAME}}
  template:
    metadata: {labels: {tier: web, app: NAME}}
    spec:
      terminationGracePeriodSeconds: 45
      containers: [{name: app, image: app, envFrom: [{configMapRef: {name: NAME}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: NAME, namespace: SPACE}
spec: {selector: {tier: web, app: NAME}, ports: [{port: 80}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME, namespace: SPACE}
spec: {selector: {matchLabels: {tier: web, app: NAME}}, maxUnavailable: 1}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: NAME, namespace: SPACE}
spec: {scaleTargetRef: {kind: Deployment, name: NAME}, minReplicas: 2, maxReplicas: 9}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: SPACE}
---
"""
MOST_WORKLOADS = MOST_OBJECTS // WORKLOAD.count("---")


def workload(name: str, namespace: str = "shop") -> str:
    return WORKLOAD.replace("NAME", name).replace("SPACE", namespace)


def files(size: int, folder: str = "") -> dict[str, str]:
    return {f"{folder}w{number}.yaml": workload(f"w{number}") for number in range(size)}


LAYOUTS: dict[str, Callable[[int], dict[str, str]]] = {
    "one file": lambda size: {"all.yaml": "".join(files(size).values())},
    "a file each": files,
    "a namespace each": lambda size: {f"{number}.yaml": workload("web", f"n{number}") for number in range(size)},
    "a chart": lambda size: {"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", **files(size, "templates/")},
}


def budget(path: Path) -> tuple[int, float, float]:
    """The exit code, the seconds of CPU, and the most memory in GB."""
    process = subprocess.Popen(["spot-chaos", "budget", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def scaling(folder: Path) -> None:
    for layout, contents in LAYOUTS.items():
        seconds = []
        for size in (MOST_WORKLOADS // 10, MOST_WORKLOADS):
            root = folder / f"{layout} {size}"
            for name, text in contents(size).items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text)
            code, cpu_s, _ = budget(root)
            if code:
                raise SystemExit(f"budget exited with {code} for {root.name}")
            seconds.append(cpu_s)
        print(f"{layout}: {seconds[0]:.2f} s, then {seconds[1]:.2f} s: {seconds[1] / seconds[0]:.1f} times (goal 12)")


def size_limit(path: Path) -> None:
    head = workload("web") + "apiVersion: example.com/v1\nkind: Filler\nmetadata: {name: filler}\ndata:\n"
    nest = "- " + "{a: " * 99 + "1" + "}" * 99 + "\n"
    nests = MOST_COLLECTIONS // 100
    fillers = {
        "one long text": lambda: cycle([" " + "x" * 99 + "\n"]),
        "short keys": lambda: (f" k{number:x}: v\n" for number in count()),
        "short items": lambda: cycle(["- 1\n"]),
        "nested mappings, then short items": lambda: (nest if number < nests else "- 1\n" for number in count()),
    }
    for name, lines in fillers.items():
        with path.open("w") as file:
            size = file.write(head)
            for line in lines():
                if (size := size + len(line)) > MOST_BYTES:
                    break
                file.write(line)
        code, cpu_s, memory_gb = budget(path)
        print(f"just under the limit, {name}: exit {code}, {cpu_s:.0f} s, {memory_gb:.2f} GB (goal 2)")
    with path.open("a") as file:
        file.writelines(["- 1\n"] * 1000)
    for name, source in [("named", path), ("in a folder", path.parent)]:
        began = time.monotonic()
        print(f"over the limit, {name}: exit {budget(source)[0]}, {time.monotonic() - began:.2f} s (goal 1)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if "size" not in sys.argv:
            scaling(Path(scratch))
        if "scaling" not in sys.argv:
            Path(scratch, "large").mkdir()
            size_limit(Path(scratch, "large/all.yaml"))

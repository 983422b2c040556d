"""The incident, replayed in real time: first its shutdown hook, then the fix, each beside a rolling update."""

import argparse
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from commands import WORKLOADS, kept_cluster, outcome, reports, timed


class Size(NamedTuple):
    spot_nodes: int
    reclaimed: int
    pods: int
    in_flight: int


class Hook(NamedTuple):
    grace_s: int
    prestop_s: int
    marker: str
    settings: dict[str, str]


HOOKS = {
    "incident": Hook(300, 5, "graceful shutdown finished", {"HOOK": "incident"}),
    # The fix as first published gave the hook 240 s under 120 s of grace. This deadline fits.
    "fix": Hook(120, 3, "shutdown finished", {"HOOK": "deadline", "DEADLINE": "110s"}),
}
WORKERS = "6"  # 800 tasks of 300 ms drained in about 40 s


def manifests(hook: Hook, pods: int, overrides: dict[str, str]) -> str:
    workload, service = yaml.safe_load_all((WORKLOADS / "gateway/k8s/gateway.yaml").read_text())
    spec = workload["spec"]["template"]["spec"]
    workload["spec"]["replicas"], spec["terminationGracePeriodSeconds"] = pods, hook.grace_s
    settings = {"GATEWAY_WORKERS": WORKERS} | {
        f"GATEWAY_SHUTDOWN_{key}": value for key, value in (hook.settings | overrides).items()
    }
    spec["containers"][0]["env"] = [{"name": name, "value": value} for name, value in settings.items()]
    spec["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"] = hook.prestop_s
    return yaml.safe_dump_all([workload, service])


def row(name: str, report: dict[str, Any], seconds: float) -> str:
    def losses(requests: dict[str, int]) -> str:
        lost = requests["failed"] + requests["unanswered"]
        return f"{requests['lost_first_attempt']:,} / {lost:,} of {requests['sent']:,}"

    control, drained = report.get("control"), sum(pod["outcome"] == "drained" for pod in report["pods"])
    rollout = [f"{control['drained']} of {control['pods']}", losses(control["requests"])] if control else ["-", "-"]
    cells = [name, outcome(report), f"{drained} of {len(report['pods'])}", losses(report["requests"]), *rollout]
    return f"| {' | '.join(cells)} | {seconds:.0f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    full = "the incident's was 40 17 23 750, which two cores cannot keep steady"
    parser.add_argument("--size", nargs=4, type=int, default=[20, 9, 12, 750], metavar=Size._fields, help=full)
    parser.add_argument("--stagger", default="5", help="seconds between notices; the incident's were about 90")
    parser.add_argument("--wait", default="30s", help="of the incident's hook")
    parser.add_argument("--deregister", default="15s", help="the fix's first stage")
    arguments = parser.parse_args()
    size = Size(*arguments.size)
    print("| Hook | Verdict | Spot: drained | Lost before / after retries | Rollout: drained | Lost | Took |")
    print("|---|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder, kept_cluster("--nodes", size.spot_nodes):
        for name, hook in HOOKS.items():
            path, out = Path(folder, f"{name}.yaml"), arguments.out / name
            path.write_text(manifests(hook, size.pods, {"WAIT": arguments.wait, "DEREGISTER": arguments.deregister}))
            options = ["--nodes", size.reclaimed, "--doomed-pods", size.pods, "--stagger", arguments.stagger]
            options += ["--path", "/tasks", "--in-flight", size.in_flight, "--retries", 2, "--retry-delay", 3]
            options += ["--window", 300, "--eviction-delay", 5, "--marker", hook.marker, "--ready-timeout", "10m"]
            seconds = timed("spot-chaos", "run", path, *options, "--control", "--out", out, codes=(0, 1, 3))
            print(row(name, reports(out)[0], seconds), flush=True)


if __name__ == "__main__":
    main()

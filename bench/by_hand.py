"""A drill with stock kind, kubectl and Locust, as one would script it without this project."""

import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from commands import sh

from spot_chaos.cluster.engine import node_image
from spot_chaos.cluster.kind_program import find_kind

BASELINE_S = 2
CONFIG = "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [role: control-plane, role: worker, role: worker]}"
LOCUSTFILE = """
from locust import FastHttpUser, constant_throughput, task

class Pooled(FastHttpUser):
    wait_time, headers = constant_throughput(5), {{}}

    @task
    def work(self):
        self.client.get("{path}", headers=dict(self.headers))

class Fresh(Pooled):
    headers = {{"Connection": "close"}}
"""


def drill_by_hand(folder: Path, manifest: Path, image: str, path: str) -> tuple[dict[str, float], float]:
    """The time of each step, and the service's own share of their sum."""
    steps: dict[str, float] = {}

    @contextmanager
    def step(name: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        steps[name] = time.monotonic() - began

    kind, name, kubeconfig = find_kind(), f"by-hand-{os.getpid()}", folder / "kubeconfig"
    kubectl = ["kubectl", "--kubeconfig", str(kubeconfig), "--cache-dir", str(folder / "discovery")]
    (folder / "locustfile.py").write_text(LOCUSTFILE.format(path=path))
    locust = None
    try:
        with step("kind create cluster"):
            create = ["create", "cluster", "--name", name, "--kubeconfig", kubeconfig, "--image", node_image()]
            sh(kind, *create, "--config", "-", "--wait", "5m", input=CONFIG)
        with step("kind load docker-image"):
            sh(kind, "load", "docker-image", "--name", name, image)
        with step("kubectl apply"):
            sh(*kubectl, "apply", "--filename", manifest)
        with step("start"):
            sh(*kubectl, "rollout", "status", "deployment/service", "--timeout", "5m")
        with step("expose, start Locust"):
            exposed = sh(*kubectl, "expose", "deployment/service", "--name=entry", "--type=NodePort", "--output=json")
            node = json.loads(sh(*kubectl, "get", "node", f"{name}-control-plane", "--output=json"))
            url = f"http://{node['status']['addresses'][0]['address']}:{json.loads(exposed)['spec']['ports'][0]['nodePort']}"
            pod = json.loads(sh(*kubectl, "get", "pods", "--output=json"))["items"][0]
            follow = [*kubectl, "logs", "--follow", "--timestamps", pod["metadata"]["name"]]
            log = subprocess.Popen(follow, stdout=subprocess.PIPE, text=True)
            _wait_for_an_answer(url + path)
            load = ["--headless", "--only-summary", "--users", "40", "--spawn-rate", "40", "--run-time", "2m"]
            command = ["locust", *load, "--stop-timeout", "10", "--host", url]
            locust = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            next(line for line in locust.stdout or () if "All users spawned" in line)
        with step("baseline"):
            time.sleep(BASELINE_S)
        with step("kubectl drain"):
            drain_began = time.time()
            sh(*kubectl, "drain", pod["spec"]["nodeName"], "--ignore-daemonsets")
        with step("docker kill, stop Locust"):
            sh("docker", "kill", pod["spec"]["nodeName"])
            locust.terminate()
            locust.communicate()
            marker = next(line for line in log.communicate()[0].splitlines() if "shutdown finished" in line)
    finally:
        if locust:
            locust.kill()
        with step("kind delete cluster"):
            sh(kind, "delete", "cluster", "--name", name, "--kubeconfig", kubeconfig)
    shutdown_s = datetime.fromisoformat(marker.split()[0]).timestamp() - drain_began
    return steps, steps["start"] + steps["baseline"] + shutdown_s


def _wait_for_an_answer(url: str) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        with suppress(OSError), direct.open(url, timeout=1):
            return
        time.sleep(0.05)
    raise SystemExit(f"{url} never answered")

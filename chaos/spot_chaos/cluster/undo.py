"""What a drill changed in a cluster, written down before each change, so that even a killed run can be undone."""

import json
import threading
from collections.abc import Callable
from pathlib import Path

from spot_chaos.cluster.api import Api, Json
from spot_chaos.cluster.labels import DRILL


class Undo:
    def __init__(self, api: Callable[[], Api], journal: Path) -> None:
        self._api = api
        self._journal = journal
        self._lock = threading.Lock()

    def _note(self, step: Json) -> None:
        with self._lock, self._journal.open("a") as file:
            file.write(json.dumps(step) + "\n")

    def will_create(self, path: str, drill: str) -> None:
        self._note({"delete": path, "drill": drill})

    def will_run_pods(self, namespace: str, drill: str) -> None:
        self._note({"pods": namespace, "drill": drill})

    def will_change(self, node: Json) -> None:
        spec = {key: node["spec"].get(key) for key in ("taints", "unschedulable")}
        self._note({"node": node["metadata"]["name"], "spec": spec})

    def run(self) -> None:
        """Pods go last, when nothing can replace them, and with no grace. Namespaces finish in the background."""
        if not self._journal.exists():
            return
        api = self._api()
        steps = [json.loads(line) for line in self._journal.read_text().splitlines()]
        for step in reversed(steps):
            if "delete" in step:
                found = api.get(step["delete"])
                if found and found["metadata"].get("labels", {}).get(DRILL) == step["drill"]:
                    api.delete(step["delete"], propagationPolicy="Background")
        for step in reversed(steps):
            if "pods" in step:
                selector = f"{DRILL}={step['drill']}"
                api.delete(f"/api/v1/namespaces/{step['pods']}/pods", labelSelector=selector, gracePeriodSeconds=0)
            elif "node" in step:
                api.merge(f"/api/v1/nodes/{step['node']}", {"spec": step["spec"]})
        self._journal.unlink()

"""What a drill changed in a cluster, written down before each change, so that even a killed run can be undone."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from spot_chaos.kube.api import Api, Json
from spot_chaos.kube.labels import CAPACITY, DRILL
from spot_chaos.kube.taints import change_node
from spot_chaos.scenario.clouds import CLOUDS

_HANDLERS_TAINTS = {cloud.taint for cloud in CLOUDS.values()}


class Undo:
    """A journal of a drill's changes to a cluster, and the means to reverse them."""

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

    def will_change(self, node: Json, *, shared: bool) -> None:
        """On a `shared` node, others may taint and cordon too, and what they did must stay."""
        spec = {key: node["spec"].get(key) for key in ("taints", "unschedulable")}
        self._note({"node": node["metadata"]["name"], "uid": node["metadata"]["uid"], "spec": spec, "shared": shared})

    def run(self) -> None:
        """Pods go last, when nothing can replace them, and with no grace. Namespaces finish in the background."""
        if not self._journal.exists():
            return
        api, steps = self._api(), []
        for line in reversed(self._journal.read_text().splitlines()):
            with suppress(json.JSONDecodeError):  # torn by a full disk, so its change was never made
                steps.append(json.loads(line))
        for step in (step for step in steps if "delete" in step):
            found = api.get(step["delete"])
            if found and found["metadata"].get("labels", {}).get(DRILL) == step["drill"]:
                api.delete(step["delete"], propagationPolicy="Background")
        for step in steps:
            if "pods" in step:
                for kind in ("pods", "persistentvolumeclaims"):
                    path = f"/api/v1/namespaces/{step['pods']}/{kind}"
                    api.delete(path, labelSelector=f"{DRILL}={step['drill']}", gracePeriodSeconds=0)
            elif "node" in step:
                change_node(api, step["node"], partial(_restored, step))
        self._journal.unlink()


def _restored(step: Json, node: Json) -> Json:
    if node["metadata"]["uid"] != step["uid"]:
        return {}
    if not step["shared"]:
        return dict(step["spec"])
    taints, earlier = node["spec"].get("taints", []), step["spec"]["taints"] or []
    ours = [taint for taint in taints if taint["key"] in {CAPACITY, *_HANDLERS_TAINTS} and taint not in earlier]
    we_cordoned = any(taint["key"] in _HANDLERS_TAINTS for taint in ours)
    return {"taints": [taint for taint in taints if taint not in ours]} | (
        {"unschedulable": None} if we_cordoned else {}
    )

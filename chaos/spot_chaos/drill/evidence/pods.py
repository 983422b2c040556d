"""Following the drill's pods through the API."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from spot_chaos.history.events import (
    ContainerStarted,
    Event,
    OutOfMemory,
    PodDeleting,
    PodPlaced,
    PodReadiness,
    PodWarning,
    Taint,
)
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube import labels
from spot_chaos.kube.api import Api, Json, is_ready
from spot_chaos.kube.watch import Watch


@dataclass
class TrackedPod:
    """A pod as the API last showed it. `key` is its name in the history."""

    key: str
    body: Json
    gone: bool = False

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def node(self) -> str | None:
        return str(self.body["spec"].get("nodeName", "")) or None

    @property
    def of_workload(self) -> bool:
        return labels.WORKLOAD in self.body["metadata"]["labels"]

    @property
    def owner(self) -> str:
        return str(self.body["metadata"]["labels"].get(labels.OWNER))

    @property
    def deleting(self) -> bool:
        return self.gone or "deletionTimestamp" in self.body["metadata"]

    @property
    def statuses(self) -> list[Json]:
        status = self.body["status"]
        return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]

    def runs_only_at_start(self, container: str) -> bool:
        inits = self.body["spec"].get("initContainers", [])
        return any(each["name"] == container and "restartPolicy" not in each for each in inits)

    @property
    def ended(self) -> bool:
        """By the kubelet's word. A pod that was deleted by force is gone from the API, but may still run."""
        return self.body["status"].get("phase") in ("Succeeded", "Failed")


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


class PodWatch:
    """Follows the drill's pods, and records their steps, their warnings and the doomed nodes' taints."""

    def __init__(self, api: Api, drill: str, namespaces: set[str], recorder: Recorder, doomed: list[str]) -> None:
        self._recorder, self._source = recorder, recorder.source("kubernetes")
        self.doomed = doomed
        self._pods: dict[str, TrackedPod] = {}
        self._keys: dict[str, str] = {}
        self._uses_of_name: Counter[str] = Counter()
        self._recorded: set[tuple[object, ...]] = set()
        self._taints: dict[str, set[str]] = {}
        self._ready: set[str] = set()
        self._lock = threading.Lock()
        self.stopping_since: dict[str, float] = {}  # when the kubelet began on each pod
        self.subscribers: list[Callable[[TrackedPod], None]] = []
        events = f"/api/v1/namespaces/{min(namespaces)}/events" if len(namespaces) == 1 else "/api/v1/events"
        self._watches = [
            Watch(api, recorder, "/api/v1/pods", self._pod_changed, labelSelector=f"{labels.DRILL}={drill}"),
            Watch(api, recorder, events, self._happened, fieldSelector="involvedObject.kind=Pod"),
            Watch(api, recorder, "/api/v1/nodes", self._node_changed),
        ]

    def key(self, identity: Json) -> str:
        """The pod's name in the history, from its `name` and `uid`."""
        with self._lock:
            if identity["uid"] not in self._keys:
                self._uses_of_name[identity["name"]] += 1
                uses = self._uses_of_name[identity["name"]]
                self._keys[identity["uid"]] = identity["name"] + (f"#{uses}" if uses > 1 else "")
            return self._keys[identity["uid"]]

    def living(self) -> list[TrackedPod]:
        return [pod for pod in list(self._pods.values()) if not pod.deleting]

    def of_workload(self, owner: str | None = None) -> list[TrackedPod]:
        """Those that are gone too. With no `owner`, those of every workload that is reclaimed."""
        return [pod for pod in list(self._pods.values()) if pod.of_workload and owner in (None, pod.owner)]

    def serving(self, owner: str) -> list[TrackedPod]:
        return [pod for pod in self.of_workload(owner) if not pod.deleting]

    def _once(self, event: Event, *identity: object) -> None:
        if (type(event), *identity) not in self._recorded:
            self._recorded.add((type(event), *identity))
            self._source.emit(event)

    def _pod_changed(self, body: Json, deleted: bool) -> None:
        seen = TrackedPod(self.key(body["metadata"]), body, deleted)
        self._recorder.assign(seen.key, seen.owner)
        if seen.of_workload and seen.node:
            self._record(seen)
        for subscriber in self.subscribers:
            subscriber(seen)
        pod = self._pods.setdefault(seen.uid, seen)
        pod.body, pod.gone = body, deleted
        self._recorder.about(pod.key).waiter.notify()

    def _record(self, pod: TrackedPod) -> None:
        self._once(PodPlaced(pod=pod.key, node=pod.node or ""), pod.key)
        if is_ready(pod.body) != (pod.key in self._ready):
            self._ready ^= {pod.key}
            self._source.emit(PodReadiness(pod=pod.key, ready=pod.key in self._ready))
        if pod.deleting:
            grace_s = pod.body["metadata"].get("deletionGracePeriodSeconds", 0)
            self._once(PodDeleting(pod=pod.key, grace_s=grace_s), pod.key)
        for status in pod.statuses:
            name = status["name"]
            if "running" in status["state"]:
                started = ContainerStarted(pod=pod.key, container=name, restarts=status["restartCount"])
                self._once(started, status["containerID"])
            for state in (status.get("lastState", {}), status["state"]):
                if state.get("terminated", {}).get("reason") == "OOMKilled":
                    self._once(OutOfMemory(pod=pod.key, container=name), state["terminated"].get("containerID"))

    def _happened(self, event: Json, deleted: bool) -> None:
        pod = self._pods.get(event["involvedObject"].get("uid"))
        if not (pod and pod.of_workload) or deleted:
            return
        if event.get("reason") == "Killing":
            self.stopping_since.setdefault(pod.key, time.time())
            self._recorder.about(pod.key).waiter.notify()
        if event.get("type") == "Warning":
            warning = PodWarning(pod=pod.key, reason=event.get("reason", ""), message=event.get("message", ""))
            self._once(warning, event["metadata"]["uid"])

    def _node_changed(self, node: Json, _deleted: bool) -> None:
        name = node["metadata"]["name"]
        if name in self.doomed:
            keys = {taint["key"] for taint in node["spec"].get("taints", [])}
            keys |= {labels.CORDON} if node["spec"].get("unschedulable") else set()
            for key in sorted(keys - self._taints.get(name, keys)):
                self._source.emit(Taint(node=name, key=key))
            self._taints[name] = keys

    def stop(self) -> None:
        for watch in self._watches:
            watch.stop()
        if all(watch.whole for watch in self._watches):
            self._source.end()

"""The evidence that any cluster can give through its API: logs while the node lives, and exits to the second."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from spot_chaos._util.errors import Inconclusive
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod, epoch
from spot_chaos.history.events import Exit, Log, log_source
from spot_chaos.history.recorder import Recorder, Source
from spot_chaos.kube.api import Api, pod_path
from spot_chaos.kube.watch import Stream

_LOG_DELAY_S = 10


class _LogFollow:
    """Follows one container's log through the API."""

    def __init__(self, api: Api, recorder: Recorder, source: Source, pod: TrackedPod, container: str) -> None:
        self._source, self._pod, self._container = source, pod.key, container
        self._stream: Stream | None = None
        self._stopped = False
        self.ended = self.cut = False
        self.done = recorder.spawn(lambda: self._follow(api, f"{pod_path(pod.body)}/log"))

    def _follow(self, api: Api, path: str) -> None:
        try:
            self._stream = Stream(api, path, {"container": self._container, "follow": "true", "timestamps": "true"})
        except Inconclusive:  # the pod is already gone; the judge sees whether its log mattered
            self.cut = True
            return
        if self._stopped:
            self._stream.stop()
        for line in self._stream:
            stamp, _, text = line.decode(errors="replace").removesuffix("\r").partition(" ")
            try:
                self._source.emit(Log(t=epoch(stamp), pod=self._pod, container=self._container, text=text))
            except ValueError:  # the kubelet's own complaint
                self.cut = True
        if not self._stopped:
            self.ended, self.cut = True, self.cut or self._stream.broken

    def stop(self) -> None:
        self._stopped = True
        if self._stream:
            self._stream.stop()


class ApiWitness:
    """The witness on a staging cluster, which has only the API to go by."""

    attribution: Literal["ports", "connections", "none"] = "none"
    signals_seen = False
    connections = None

    def __init__(self, api: Api, recorder: Recorder, pods: PodWatch) -> None:
        self._api, self._recorder = api, recorder
        self._exits = recorder.source("exits")
        self._exited: set[str] = set()
        self._logs: dict[str, Source] = {}
        self._follows: dict[str, tuple[TrackedPod, str, _LogFollow]] = {}  # by the container's id
        self._dead_nodes: set[str] = set()
        pods.subscribers.append(self._changed)

    def _changed(self, pod: TrackedPod) -> None:
        for status in pod.statuses if pod.of_workload else []:
            name, source = status["name"], log_source(pod.key, status["name"])
            if "running" in status["state"] and status["containerID"] not in self._follows:
                if source not in self._logs:
                    self._logs[source] = self._recorder.source(source)
                follow = _LogFollow(self._api, self._recorder, self._logs[source], pod, name)
                self._follows[status["containerID"]] = pod, source, follow
            for state in (status.get("lastState", {}), status["state"]):
                ended = state.get("terminated", {})
                if ended.get("finishedAt") and ended.get("containerID") not in self._exited:
                    self._exited.add(ended.get("containerID"))
                    t = min(epoch(ended["finishedAt"]) + 1, time.time())  # the API rounds down
                    self._exits.emit(Exit(t=t, pod=pod.key, container=name, code=ended["exitCode"]))

    def record_connections(self, owner: str) -> None:
        """The API does not show them."""

    def record_processes(self) -> None:
        """Nor these."""

    def has_exited(self, pod: TrackedPod) -> bool:
        return pod.ended

    def wait_exits_seen(self, pods: Sequence[TrackedPod], deadline: float) -> None:
        keys = {pod.key for pod in pods}
        for pod, _, follow in list(self._follows.values()):
            with suppress(TimeoutError):
                follow.done.result(min(_LOG_DELAY_S, deadline - time.time()) if pod.key in keys else 0)

    def expect_death(self, node: str) -> None:
        self._dead_nodes.add(node)

    def check(self) -> None:
        """A log that stops early shows as a source with no end."""

    def collect(self) -> None:
        torn = set()
        for container_id, (pod, source, follow) in list(self._follows.items()):
            read_to_its_exit = follow.ended and container_id in self._exited
            still_read = not follow.ended and pod.node not in self._dead_nodes
            if follow.cut or not (read_to_its_exit or still_read):
                torn.add(source)
        self.close()
        for name in self._logs.keys() - torn:
            self._logs[name].end()
        self._exits.end()

    def close(self) -> None:
        for _, _, follow in list(self._follows.values()):
            follow.stop()

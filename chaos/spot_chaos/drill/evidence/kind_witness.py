"""The evidence that kind's nodes can give: containerd's own times, logs from the disk, and each connection's pod."""

import re
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from spot_chaos._util.threads import for_each
from spot_chaos._util.waiting import poll
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.node import KindNode
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.entry import LaggingRoutes, entry_objects
from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.logs import record_logs
from spot_chaos.drill.evidence.node_stream import NodeStream
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.evidence.runtime import RuntimeEvents, container_ids
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Connection
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api

_CONNTRACK = re.compile(r"\[(\d+\.\d+) *\]\s+\[NEW\].*? sport=(\d+) .*? src=(\S+) ")
_JOURNAL_DELAY_S = 2


class KindWitness:
    signals_seen = True

    def __init__(
        self,
        api: Api,
        link: HostLink,
        nodes: list[KindNode],
        plan: Plan,
        recorder: Recorder,
        pods: PodWatch,
        deployer: Deployer,
    ) -> None:
        self._api, self._plan, self._recorder, self._pods = api, plan, recorder, pods
        self.attribution: Literal["ports", "connections", "none"] = "connections" if link.through_loopback else "ports"
        self._clock_offset = link.clock_offset(nodes[0])
        self._source = recorder.source("nodes")
        self._runtime = RuntimeEvents(self._source, self._clock_offset)
        self._pod_at: dict[str, str] = {}
        self._reached: set[str] = set()
        self._loaded = False
        self._survivor = nodes[0]
        self._routes: LaggingRoutes | None = None
        pods.subscribers += [self._runtime.learn, self._note_address]

        published = link.entrances(nodes[0])
        service, endpoint_slice = entry_objects(plan, secrets.choice(list(published)) if published else None)
        node_port: int = (deployer.create(service) or {})["spec"]["ports"][0]["nodePort"]
        deployer.create(endpoint_slice)
        self._entrance = ("127.0.0.1", published[node_port]) if published else (nodes[0].address, node_port)
        follow = partial(NodeStream, recorder=recorder, on_line=self._read, namespace=plan.namespace)
        self._streams = {node.name: follow(node, port=node_port if node is nodes[0] else None) for node in nodes}

    def _note_address(self, pod: TrackedPod) -> None:
        if pod.of_workload and not pod.deleting and "podIP" in pod.body["status"]:
            self._pod_at[pod.body["status"]["podIP"]] = pod.key

    def _read(self, line: str) -> None:
        if not (found := _CONNTRACK.match(line)):
            self._runtime.read(line)
        elif pod := self._pod_at.get(found[3]):
            self._reached.add(pod)
            if self._loaded:
                self._source.emit(Connection(t=float(found[1]) - self._clock_offset, port=int(found[2]), pod=pod))

    def open_entry(self, endpoints: EndpointWatch) -> str:
        """Pooled clients stay with the pod that they reach first, so they must not start until any can be reached."""

        def reaches_every_pod() -> bool:
            self._recorder.waiter.check()
            with suppress(OSError):
                socket.create_connection(self._entrance, timeout=0.2).close()
            return {pod.key for pod in self._pods.living() if pod.of_workload} <= self._reached

        self._routes = self._routes or LaggingRoutes(self._api, self._plan, self._recorder, endpoints, self._pods)
        poll(reaches_every_pod, seconds=60, what="kube-proxy to link to every pod", every=0.01)
        self._loaded = True
        return "http://{}:{}".format(*self._entrance)

    def before_disruption(self, routing_lag_s: float) -> None:
        if self._routes:
            self._routes.lag_s = routing_lag_s
        for name, stream in self._streams.items():
            pods = [pod for pod in self._pods.living() if pod.of_workload and pod.node == name]
            if pods and stream.node is not self._survivor:
                self._runtime.record_main_processes(stream.node, pods)

    def wait_routed(self, away_from: set[str], deadline: float) -> bool:
        return self._routes is None or self._routes.wait_away_from(away_from, deadline)

    def wait_exits_seen(self, pods: Sequence[TrackedPod], deadline: float) -> None:
        """A container that exits by itself is never signalled, so a signal is waited for only briefly."""
        ids = {each for pod in pods for name, each in container_ids(pod).items() if not pod.runs_only_at_start(name)}
        waiter = self._recorder.waiter
        waiter.until(lambda: ids <= self._runtime.exited, seconds=10, what="containerd to report the containers' exits")
        waiter.within(min(_JOURNAL_DELAY_S, deadline - time.time()), lambda: ids <= self._runtime.signalled)

    def expect_death(self, node: str) -> None:
        self._streams[node].expect_death()

    def check(self) -> None:
        for stream in self._streams.values():
            stream.check()

    def collect(self) -> None:
        keys = {pod.uid: pod.key for pod in self._pods.of_workload()}

        def collect_from(stream: NodeStream) -> None:
            stream.finish()
            if stream.whole:
                record_logs(stream.node, self._recorder, keys, dead=stream.killed, clock_offset=self._clock_offset)

        for_each(self._streams.values(), collect_from)
        if all(stream.whole for stream in self._streams.values()):
            self._runtime.record_memory_kills(self._survivor)
            self._source.end()

    def close(self) -> None:
        for_each(self._streams.values(), NodeStream.close)

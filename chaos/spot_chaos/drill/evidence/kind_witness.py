"""The evidence that kind's nodes can give: containerd's own times, logs from the disk, and each connection's pod."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Literal

from spot_chaos._util.threads import for_each
from spot_chaos.cluster.lease import KindLease
from spot_chaos.drill.evidence.logs import record_logs
from spot_chaos.drill.evidence.node_stream import NodeStream
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.evidence.runtime import RuntimeEvents, container_ids
from spot_chaos.history.events import Connection
from spot_chaos.history.recorder import Recorder

_CONNTRACK = re.compile(
    r"\[(?P<t>\d+\.\d+) *\]\s+\[NEW\].*? src=(?P<client>\S+) .*?sport=(?P<port>\d+) .*? src=(?P<pod>\S+) "
)
_JOURNAL_DELAY_S = 2


def _lasting_containers(pod: TrackedPod) -> set[str]:
    return {each for name, each in container_ids(pod).items() if not pod.runs_only_at_start(name)}


class KindWitness:
    """The witness on a kind cluster, which runs a program on each of the drill's nodes."""

    signals_seen = True

    def __init__(
        self,
        lease: KindLease,
        namespaces: set[str],
        recorder: Recorder,
        pods: PodWatch,
        node_ports: list[int],
        pod_port: int | None,
    ) -> None:
        """With a `pod_port`, the connections that count are those that other pods open to it, and not the load's."""
        self._recorder, self._pods, self._survivor = recorder, pods, lease.survivor
        self.attribution: Literal["ports", "connections", "none"] = (
            "connections" if lease.link.through_loopback or pod_port else "ports"
        )
        self._clock_offset = lease.link.clock_offset(lease.survivor)
        self._source = recorder.source("nodes")
        self._runtime = RuntimeEvents(self._source, self._clock_offset)
        self._pod_at: dict[str, TrackedPod] = {}
        self.connections = Counter[str]()
        self._behind_a_hop = pod_port is not None
        self._loaded: set[str] = set()
        pods.subscribers += [self._runtime.learn, self._note_address]
        follow = partial(NodeStream, recorder=recorder, on_line=self._read, namespaces=namespaces)
        self._streams = {lease.survivor.name: follow(lease.survivor, node_ports=node_ports, pod_port=pod_port)}
        self._streams |= {node.name: follow(node) for node in lease.doomed}

    def _note_address(self, pod: TrackedPod) -> None:
        if pod.of_workload and not pod.deleting and "podIP" in pod.body["status"]:
            self._pod_at[pod.body["status"]["podIP"]] = pod

    def _read(self, line: str) -> None:
        if not (found := _CONNTRACK.match(line)):
            self._runtime.read(line)
            if " /tasks/delete " in line:
                self._recorder.waiter.notify()
        elif self._behind_a_hop and found["client"].endswith(".1"):
            return  # the kubelet probes from the gateway of its node's range
        elif pod := self._pod_at.get(found["pod"]):
            self.connections[pod.key] += 1
            if self._behind_a_hop or pod.owner in self._loaded:
                self._source.emit(
                    Connection(t=float(found["t"]) - self._clock_offset, port=int(found["port"]), pod=pod.key)
                )

    def record_connections(self, owner: str) -> None:
        self._loaded.add(owner)

    def record_processes(self) -> None:
        for name, stream in self._streams.items():
            pods = [pod for pod in self._pods.living() if pod.of_workload and pod.node == name]
            if pods and stream.node is not self._survivor:
                self._runtime.record_main_processes(stream.node, pods)

    def has_exited(self, pod: TrackedPod) -> bool:
        """Only once it is being stopped: before that, the kubelet would start its containers again."""
        ids = _lasting_containers(pod)
        return pod.ended or (pod.deleting and bool(ids) and ids <= self._runtime.exited)

    def wait_exits_seen(self, pods: Sequence[TrackedPod], deadline: float) -> None:
        """A container that exits by itself is never signalled, so a signal is waited for only briefly."""
        ids = {each for pod in pods for each in _lasting_containers(pod)}
        waiter = self._recorder.waiter
        waiter.until(lambda: ids <= self._runtime.exited, seconds=10, what="containerd to report the containers' exits")
        waiter.within(deadline - time.time(), lambda: ids <= self._runtime.removed or all(pod.ended for pod in pods))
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

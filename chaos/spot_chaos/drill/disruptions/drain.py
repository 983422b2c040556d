"""A reclaim as a termination handler deals with it, such as aws-node-termination-handler."""

from typing import override

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.threads import for_each
from spot_chaos.drill.disruptions.evicting import remove_pod
from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.history.events import Eviction
from spot_chaos.kube.api import Json, can_move
from spot_chaos.kube.labels import WORKLOAD
from spot_chaos.kube.taints import add_taint
from spot_chaos.metadata.reader import NoticeReader, Unreadable
from spot_chaos.scenario.clouds import CLOUDS, timing

_POLL_S = 0.05
_RETRY_S = 5.0  # as `kubectl drain` waits, and so aws-node-termination-handler
_MOST_FAILED_READS = 5


class Drain(Reclaim):
    """Polls the node's metadata for the notice, then taints and cordons the node, and evicts its pods."""

    name = "drain"

    @override
    def _react(self, node: str) -> None:
        if not self._poll(node):
            return
        add_taint(self._api, node, {"key": CLOUDS[self._scenario.cloud].taint, "effect": "NoSchedule"}, cordon=True)
        if self._lives_on(node, timing(self._scenario)[1]):
            pods = self._api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node}")
            for pod in pods:
                if not can_move(pod) and WORKLOAD in pod["metadata"].get("labels", {}):
                    key = self._deployment.pods.key(pod["metadata"])
                    self._recorder.drill.emit(Eviction(pod=key, status=0, message="it belongs to a DaemonSet"))
            for_each(filter(can_move, pods), lambda pod: self._evict(node, pod))

    def _poll(self, node: str) -> bool:
        """Whether the notice was read while the node lived. One read can time out on a starved machine."""
        failed_reads = 0
        with NoticeReader(self._scenario.cloud, self._deployment.metadata.url(node)) as reader:
            while True:
                try:
                    if reader.read():
                        return True
                except Unreadable as error:
                    if (failed_reads := failed_reads + 1) == _MOST_FAILED_READS:
                        raise Inconclusive(f"the metadata server stopped answering: {error}") from None
                if not self._lives_on(node, _POLL_S):
                    return False

    def _evict(self, node: str, pod: Json) -> None:
        cap_s = CLOUDS[self._scenario.cloud].pod_grace_s
        grace_s = None if cap_s is None else int(min(cap_s, pod["spec"]["terminationGracePeriodSeconds"]))
        while True:
            attempt = remove_pod(
                self._api, pod, self._deployment.pods.key(pod["metadata"]), delete_with_grace_s=grace_s
            )
            self._recorder.drill.emit(attempt)
            if attempt.status != 429 or not self._lives_on(node, _RETRY_S):
                return

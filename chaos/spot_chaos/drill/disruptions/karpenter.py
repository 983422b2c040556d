"""A reclaim as Karpenter deals with it, by kubernetes-sigs/karpenter's pkg/controllers/node/termination."""

import time
from typing import override

from spot_chaos.drill.disruptions.evicting import is_owned_by, remove_pod
from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.drill.evidence.pods import epoch
from spot_chaos.history.events import Eviction
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import WORKLOAD
from spot_chaos.kube.taints import add_taint
from spot_chaos.manifests.karpenter import DO_NOT_DISRUPT, TAINT, node_grace_s, tolerates_the_taint, undisrupted_for_s
from spot_chaos.manifests.pod_specs import is_critical

_FIRST_RETRY_S, _LAST_RETRY_S = 0.1, 10.0
_LOOK_EVERY_S = 1.0
_STUCK_AFTER_S = 60


def is_awaited(pod: Json, now: float) -> bool:
    deleted_at = pod["metadata"].get("deletionTimestamp")
    stuck = deleted_at and now > epoch(deleted_at) + _STUCK_AFTER_S
    over = pod["status"].get("phase") in ("Succeeded", "Failed")
    return not (over or stuck or tolerates_the_taint(pod) or is_owned_by(pod, "Node"))


def may_not_be_disrupted(pod: Json, now: float) -> bool:
    lasts_s, started = undisrupted_for_s(pod), pod["status"].get("startTime")
    return lasts_s > 0 and (not started or now < epoch(started) + lasts_s)


def group_of(pod: Json) -> tuple[bool, bool]:
    return is_critical(pod), is_owned_by(pod, "DaemonSet")


class Karpenter(Reclaim):
    """Taints the node and evicts its pods, a group at a time. Its notice comes from a queue, not by polling."""

    name = "karpenter"

    @override
    def _react(self, node: str) -> None:
        node_deadline = time.time() + node_grace_s(self._deployment.manifests)
        add_taint(self._api, node, TAINT)
        retries: dict[str, tuple[float, float]] = {}  # by uid: when the next try is due, and the pause after it
        explained: set[tuple[str, str]] = set()
        pause_s = self._scenario.eviction_delay or 0.0
        while self._lives_on(node, pause_s):
            now = time.time()
            pods = self._api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node}")
            awaited = [pod for pod in pods if is_awaited(pod, now)]
            first_group = min(map(group_of, awaited), default=None)
            for pod in (pod for pod in pods if "deletionTimestamp" not in pod["metadata"]):
                uid, key = pod["metadata"]["uid"], self._deployment.pods.key(pod["metadata"])
                due, retry_s = retries.get(uid, (0.0, _FIRST_RETRY_S))
                if pod in awaited and now >= node_deadline - pod["spec"]["terminationGracePeriodSeconds"]:
                    left_s = max(int(node_deadline - now), 1)
                    self._recorder.drill.emit(remove_pod(self._api, pod, key, delete_with_grace_s=left_s))
                elif reason := _why_not(pod, first_group, now):
                    if (uid, reason) not in explained and WORKLOAD in pod["metadata"].get("labels", {}):
                        explained.add((uid, reason))
                        self._recorder.drill.emit(Eviction(pod=key, status=0, message=reason))
                elif pod in awaited and now >= due:
                    self._recorder.drill.emit(remove_pod(self._api, pod, key))
                    retries[uid] = time.time() + retry_s, min(2 * retry_s, _LAST_RETRY_S)
            pause_s = min([_LOOK_EVERY_S, *(due - now for due, _ in retries.values() if due > now)])


def _why_not(pod: Json, first_group: tuple[bool, bool] | None, now: float) -> str | None:
    if tolerates_the_taint(pod):
        return f"it tolerates the taint {TAINT['key']}"
    if may_not_be_disrupted(pod, now):
        return f"it has the annotation {DO_NOT_DISRUPT}"
    return (
        "its priority class makes it wait for the other pods" if first_group and group_of(pod) > first_group else None
    )

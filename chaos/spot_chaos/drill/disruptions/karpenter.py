"""A reclaim as Karpenter deals with it, by kubernetes-sigs/karpenter's pkg/controllers/node/termination."""

import math
import time
from contextlib import suppress
from typing import override

from spot_chaos._util.durations import parse_go_duration
from spot_chaos.drill.disruptions.evicting import is_critical, is_owned_by, remove_pod
from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.drill.evidence.pods import epoch
from spot_chaos.history.events import Eviction
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import WORKLOAD
from spot_chaos.kube.taints import add_taint
from spot_chaos.manifests.objects import Manifest, dig

TAINT = {"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
_FIRST_RETRY_S, _LAST_RETRY_S = 0.1, 10.0
_LOOK_EVERY_S = 1.0
_STUCK_AFTER_S = 60


def tolerates_the_taint(pod: Json) -> bool:
    def matches(toleration: Json) -> bool:
        any_value = toleration.get("operator") == "Exists"
        key = toleration.get("key") == TAINT["key"] or (any_value and not toleration.get("key"))
        return key and (any_value or not toleration.get("value")) and toleration.get("effect", "") in ("", "NoSchedule")

    return any(map(matches, pod["spec"].get("tolerations", [])))


def is_awaited(pod: Json, now: float) -> bool:
    deleted_at = pod["metadata"].get("deletionTimestamp")
    stuck = deleted_at and now > epoch(deleted_at) + _STUCK_AFTER_S
    over = pod["status"].get("phase") in ("Succeeded", "Failed")
    return not (over or stuck or tolerates_the_taint(pod) or is_owned_by(pod, "Node"))


def may_not_be_disrupted(pod: Json, now: float) -> bool:
    """For good, or for a time from its start. Any other value of the annotation is ignored."""
    value = dig(pod, "metadata", "annotations", DO_NOT_DISRUPT)
    with suppress(ValueError):
        started = pod["status"].get("startTime")
        lasts_s = math.inf if value == "true" else parse_go_duration(value or "")
        return lasts_s > 0 and (not started or now < epoch(started) + lasts_s)
    return False


def group_of(pod: Json) -> tuple[bool, bool]:
    return is_critical(pod), is_owned_by(pod, "DaemonSet")


def node_grace_s(manifests: list[Manifest]) -> float:
    """The shortest terminationGracePeriod of the NodePools."""
    pools = (each for each in manifests if (each.kind, each.group) == ("NodePool", "karpenter.sh"))
    periods = (dig(pool.body, "spec", "template", "spec", "terminationGracePeriod") for pool in pools)
    shortest_s = math.inf
    for period in filter(None, periods):
        with suppress(ValueError):  # the API server would refuse such a NodePool
            shortest_s = min(shortest_s, parse_go_duration(str(period)))
    return shortest_s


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

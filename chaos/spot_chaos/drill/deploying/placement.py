"""Choosing each workload pod's node. Pods are born behind a scheduling gate, which is lifted one pod at a time."""

import itertools
import time
from collections.abc import Callable

from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import confine, on_node, out_of_harm
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.plan import Plan
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, ApiError, Json, pod_path
from spot_chaos.kube.labels import PLACEMENT_GATE
from spot_chaos.manifests.owners import owner_of

_DAY_S = 24 * 3600


class Placement:
    """Sends each new pod of the workload to a doomed node or out of harm's way, once there is capacity for it."""

    def __init__(
        self,
        api: Api,
        site: Site,
        plan: Plan,
        recorder: Recorder,
        pods: PodWatch,
        has_ended: Callable[[TrackedPod], bool],
    ) -> None:
        self._owner, self._on_every_node = plan.owner, owner_of(plan.target.workload).on_every_node
        self._api, self._site, self._recorder, self._pods, self._has_ended = api, site, recorder, pods, has_ended
        self._doomed_seats: list[str] = []
        self._seen: set[str] = set()
        self._replaced: set[str] = set()
        self._capacity_is_late = False
        self._delay_s: float | None = 0.0
        self.replacements: set[str] = set()  # by uid
        self.capacity_due_at = 0.0
        pods.subscribers.append(self._consider)

    def doom_next(self, pods: int) -> None:
        self._doomed_seats = list(itertools.islice(itertools.cycle(self._site.doomed), pods))

    def make_capacity_late(self, delay_s: float | None) -> None:
        """With None, each replacement is held until the pod that it replaces has ended, as if its node had to boot."""
        self._capacity_is_late, self._delay_s = True, delay_s

    def _consider(self, seen: TrackedPod) -> None:
        if seen.owner != self._owner or (self._on_every_node and self._capacity_is_late):  # a dying node starts none
            return
        pod = seen.body
        gates, uid = pod["spec"].get("schedulingGates", []), pod["metadata"]["uid"]
        others = [gate for gate in gates if gate["name"] != PLACEMENT_GATE]
        if others == gates or uid in self._seen:
            return
        self._seen.add(uid)
        if self._capacity_is_late:
            self.replacements.add(uid)
        where = on_node(self._doomed_seats.pop(0)) if self._doomed_seats else out_of_harm(self._site)
        spec: Json = {"schedulingGates": others}
        if not self._on_every_node:
            spec["affinity"] = confine(pod["spec"], [where])
        due = self.capacity_due_at = time.time() + (self._delay_s or 0)
        old = self._next_to_replace() if self._delay_s is None else None
        self._recorder.spawn(lambda: self._release(pod, spec, due, old))

    def _next_to_replace(self) -> TrackedPod | None:
        for pod in self._pods.of_workload(self._owner):
            if (
                pod.deleting
                and pod.node in self._site.doomed
                and pod.uid not in self._replaced
                and not self._has_ended(pod)
            ):
                self._replaced.add(pod.uid)
                return pod
        return None

    def _release(self, pod: Json, spec: Json, due: float, old: TrackedPod | None) -> None:
        self._recorder.waiter.sleep_until(due)
        self._recorder.waiter.within(_DAY_S, lambda: old is None or self._has_ended(old))
        try:
            self._api.merge(pod_path(pod), {"metadata": {"uid": pod["metadata"]["uid"]}, "spec": spec})
        except ApiError as error:
            if error.status != 409:  # a StatefulSet has given the name to a newer pod
                raise

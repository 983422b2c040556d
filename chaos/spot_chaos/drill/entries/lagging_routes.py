"""Copying the endpoints of the user's Service to one of the drill's own, after the routing lag.

Routing on a kind cluster is quicker than on a large one, so without the lag a missing preStop would lose requests only
now and then. For the same reason the lag counts from when the kubelet begins to stop a pod, which can be a second
after the deletion.
"""

import time
from collections import deque

from spot_chaos.drill.evidence.endpoints import EndpointWatch, Routes
from spot_chaos.drill.evidence.pods import PodWatch
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Endpoints
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json
from spot_chaos.kube.labels import DRILL

_KUBE_PROXY_S = 0.2
_KUBELET_S = 1.5


def entry_objects(plan: Plan, node_port: int | None) -> list[Json]:
    name = f"{plan.id}-entry"
    port = {"port": 80} | ({"nodePort": node_port} if node_port else {})
    slice_labels = {
        DRILL: plan.id,
        "kubernetes.io/service-name": name,
        "endpointslice.kubernetes.io/managed-by": "spot-chaos",
    }
    return [
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name, "labels": {DRILL: plan.id}},
            "spec": {"type": "NodePort", "ports": [port]},
        },
        {
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": name, "labels": slice_labels},
            "addressType": "IPv4",
            "endpoints": [],
        },
    ]


def addresses_in_use(routes: Routes) -> set[str]:
    """kube-proxy routes to the ready endpoints or, failing any, to those that still serve while they terminate."""

    def having(*conditions: str) -> set[str]:
        return {each["addresses"][0] for each in routes.endpoints if all(map(each["conditions"].get, conditions))}

    return having("ready") or having("serving", "terminating")


class LaggingRoutes:
    """Keeps the entry's EndpointSlice `lag_s` behind the workload's."""

    def __init__(self, api: Api, plan: Plan, recorder: Recorder, endpoints: EndpointWatch, pods: PodWatch) -> None:
        self._api, self._recorder, self._pods = api, recorder, pods
        self._slice = f"/apis/discovery.k8s.io/v1/namespaces/{plan.namespace}/endpointslices/{plan.id}-entry"
        self._changes: deque[tuple[float, Routes]] = deque()
        self._routed = Routes([], [], [])
        self._left_at: dict[str, float] = {}
        self.lag_s = 0.0
        endpoints.subscribe(lambda routes: self._changes.append((time.time(), routes)))
        recorder.spawn(self._follow)

    def _follow(self) -> None:
        waiter = self._recorder.waiter
        while waiter.within(24 * 3600, lambda: self._changes):
            changed_at, routes = self._changes.popleft()
            leaving = set(self._routed.ready) - set(routes.ready)
            if self.lag_s:
                waiter.sleep_until(self._stop_begun(leaving, changed_at) + self.lag_s)
            self._copy(routes)
            self._left_at |= dict.fromkeys(leaving, time.time())
            self._routed = routes
            self._recorder.drill.emit(Endpoints(ready=routes.ready, routed=True))

    def _copy(self, routes: Routes) -> None:
        """Only where it moves traffic: every node's kube-proxy rewrites its rules at each change."""
        if (addresses_in_use(routes), routes.ports) != (addresses_in_use(self._routed), self._routed.ports):
            self._api.merge(self._slice, {"endpoints": routes.endpoints, "ports": routes.ports})

    def _stop_begun(self, leaving: set[str], changed_at: float) -> float:
        deleted = leaving - {pod.key for pod in self._pods.living()}
        begun = self._pods.stopping_since
        self._recorder.waiter.within(changed_at + _KUBELET_S - time.time(), lambda: deleted <= begun.keys())
        return max([changed_at, *(begun.get(pod, 0.0) for pod in deleted)])

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        waiter = self._recorder.waiter
        if not waiter.within(deadline - time.time(), lambda: pods.isdisjoint(self._routed.ready)):
            return False
        left_at = max((self._left_at.get(pod, 0.0) for pod in pods), default=0.0)
        waiter.sleep_until(min(left_at + _KUBE_PROXY_S, deadline))
        return True

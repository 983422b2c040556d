"""Following a Service's endpoints after the routing lag.

Routing on a kind cluster is quicker than on a large one, so without the lag a missing preStop would lose requests only
now and then. For the same reason the lag counts from when the kubelet begins to stop a pod, which can be a second
after the deletion.
"""

import time
from collections import deque
from collections.abc import Callable

from spot_chaos.drill.evidence.endpoints import EndpointWatch, Routes
from spot_chaos.drill.evidence.pods import PodWatch
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Endpoints
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import DRILL

_KUBE_PROXY_S = 0.2
_KUBELET_S = 1.5


def empty_slice(name: str, service: str, plan: Plan) -> Json:
    labels = {
        DRILL: plan.id,
        "kubernetes.io/service-name": service,
        "endpointslice.kubernetes.io/managed-by": "spot-chaos",
    }
    metadata = {"name": name, "namespace": plan.namespace, "labels": labels}
    return {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": metadata,
        "addressType": "IPv4",
        "endpoints": [],
    }


def slice_path(namespace: str, name: str) -> str:
    return f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices/{name}"


class LaggingRoutes:
    """Calls `copy(before, after)` for each change of a Service's endpoints, `lag_s` after it."""

    def __init__(
        self, recorder: Recorder, endpoints: EndpointWatch, pods: PodWatch, copy: Callable[[Routes, Routes], None]
    ) -> None:
        self._recorder, self._pods, self._copy, self._recorded = recorder, pods, copy, endpoints.recorded
        self._changes: deque[tuple[float, Routes]] = deque()
        self._routed = Routes([], [], [])
        self._left_at: dict[str, float] = {}
        self.lag_s, self.from_the_end = 0.0, False
        endpoints.subscribe(lambda routes: self._changes.append((time.time(), routes)))
        recorder.spawn(self._follow)

    def _follow(self) -> None:
        waiter = self._recorder.waiter
        while waiter.within(24 * 3600, lambda: self._changes):
            changed_at, routes = self._changes.popleft()
            leaving = set(self._routed.ready) - set(routes.ready)
            if self.from_the_end:
                waiter.sleep_until(self._ended(leaving, changed_at) + self.lag_s)
            elif self.lag_s:
                waiter.sleep_until(self._stop_begun(leaving, changed_at) + self.lag_s)
            self._copy(self._routed, routes)
            self._left_at |= dict.fromkeys(leaving, time.time())
            self._routed = routes
            if self._recorded:
                self._recorder.drill.emit(Endpoints(ready=routes.ready, routed=True))
            waiter.notify()

    def _ended(self, leaving: set[str], changed_at: float) -> float:
        def stopping() -> bool:
            return any(
                pod.key in leaving and pod.node in self._pods.doomed and not (pod.ended or pod.gone)
                for pod in self._pods.of_workload()
            )

        if not stopping():
            return changed_at
        self._recorder.waiter.within(24 * 3600, lambda: not stopping())
        return time.time()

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

"""Following the endpoints of the user's Service."""

import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

from spot_chaos.drill.evidence.pods import PodWatch
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Endpoints
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json
from spot_chaos.kube.watch import Watch


class Routes(NamedTuple):
    """A Service's endpoints and ports at one moment, and its ready pods."""

    endpoints: list[Json]
    ports: list[Json]
    ready: list[str]
    slices: Mapping[str, Json] = {}  # every port, by the name of each EndpointSlice


class EndpointWatch:
    """Follows one Service of the workload. With `recorded`, each change of its ready pods goes into the history."""

    def __init__(
        self, api: Api, plan: Plan, recorder: Recorder, pods: PodWatch, service: str, *, recorded: bool
    ) -> None:
        self._recorder, self._pods, self.recorded = recorder, pods, recorded
        self._port_name = (plan.target.service_port or {}).get("name", "")
        self._slices: dict[str, Json] = {}
        self._subscribers: list[Callable[[Routes], None]] = []
        self._lock = threading.Lock()
        self.routes = Routes([], [], [])
        path = f"/apis/discovery.k8s.io/v1/namespaces/{plan.namespace}/endpointslices"
        self.stop = Watch(
            api, recorder, path, self._changed, labelSelector=f"kubernetes.io/service-name={service}"
        ).stop

    def subscribe(self, subscriber: Callable[[Routes], None]) -> None:
        with self._lock:
            self._subscribers.append(subscriber)
            subscriber(self.routes)

    def _changed(self, found: Json, deleted: bool) -> None:
        self._slices[found["metadata"]["name"]] = {} if deleted or found["addressType"] != "IPv4" else found
        endpoints, ports, ready = [], [], []
        for each in self._slices.values():
            for port in (port for port in each.get("ports") or [] if port.get("name", "") == self._port_name):
                ports = [{"name": "", "port": port["port"]}]
                for endpoint in each.get("endpoints") or []:
                    endpoints.append({key: endpoint[key] for key in ("addresses", "conditions")})
                    if endpoint["conditions"].get("ready"):
                        ready.append(self._pods.key(endpoint["targetRef"]))
        slices = {
            name: {key: each.get(key) or [] for key in ("endpoints", "ports")} for name, each in self._slices.items()
        }
        routes = Routes(endpoints, ports, sorted(ready), slices)
        with self._lock:
            previous, self.routes = self.routes, routes
            for subscriber in self._subscribers if routes != previous else []:
                subscriber(routes)
        if self.recorded and routes.ready != previous.ready:
            self._recorder.drill.emit(Endpoints(ready=routes.ready))

"""Following the endpoints of the user's Service."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from spot_chaos.drill.deploying.alterations import ADDED_SERVICE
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


class EndpointWatch:
    """Follows the workload's Service, and records each change of its ready pods."""

    def __init__(self, api: Api, plan: Plan, recorder: Recorder, pods: PodWatch) -> None:
        self._recorder, self._pods = recorder, pods
        self._port_name = (plan.target.service_port or {}).get("name", "")
        self._slices: dict[str, Json] = {}
        self._subscribers: list[Callable[[Routes], None]] = []
        self._lock = threading.Lock()
        self.routes = Routes([], [], [])
        service = plan.target.service.name if plan.target.service else ADDED_SERVICE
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
        routes = Routes(endpoints, ports, sorted(ready))
        with self._lock:
            previous, self.routes = self.routes, routes
            for subscriber in self._subscribers if routes != previous else []:
                subscriber(routes)
        if routes.ready != previous.ready:
            self._recorder.drill.emit(Endpoints(ready=routes.ready))

"""The way in by a proxy or a caller, which reaches the workload as it would on the real cluster."""

import socket
import time
from contextlib import suppress
from functools import partial

from spot_chaos._util.waiting import poll
from spot_chaos.cluster.lease import KindLease
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.entries.lagging_routes import LaggingRoutes, empty_slice, slice_path
from spot_chaos.drill.entries.node_port import open_node_port
from spot_chaos.drill.evidence.endpoints import EndpointWatch, Routes
from spot_chaos.drill.evidence.pods import PodWatch
from spot_chaos.drill.evidence.witness import Witness
from spot_chaos.drill.plan import Plan
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json

_CATCHES_UP_S = 1.0  # a controller or the cluster's DNS, after the endpoints have changed


class ThroughEntry:
    """A NodePort in front of the first hop. Each Service of the workload follows its pods after the routing lag.

    `watches` has the endpoints that each of those Services should have, by its name.
    """

    def __init__(
        self,
        api: Api,
        lease: KindLease,
        plan: Plan,
        recorder: Recorder,
        pods: PodWatch,
        watches: dict[str, EndpointWatch],
        deployer: Deployer,
    ) -> None:
        assert plan.way_in
        self._api, self._plan, self._waiter, self._pods, self._deployer = api, plan, recorder.waiter, pods, deployer
        self.port = open_node_port(lease, deployer, plan, plan.way_in.service.body, plan.way_in.port)
        self._routes = [
            LaggingRoutes(recorder, watch, pods, partial(self._copy, name)) for name, watch in watches.items()
        ]

    def _copy(self, service: str, before: Routes, after: Routes) -> None:
        for name, live in after.slices.items():
            copy = live | {"endpoints": [self._as_in(service, each) for each in live["endpoints"]]}
            if name not in before.slices:
                self._deployer.create(empty_slice(f"{name}-late", service, self._plan) | copy)
            elif live != before.slices[name]:
                self._api.merge(slice_path(self._plan.namespace, f"{name}-late"), copy)

    def _as_in(self, service: str, endpoint: Json) -> Json:
        """A StatefulSet's pod has a DNS name of its own only below the Service that it names."""
        uid = endpoint.get("targetRef", {}).get("uid")
        spec: Json = next((pod.body["spec"] for pod in self._pods.of_workload() if pod.uid == uid), {})
        return endpoint | (
            {"hostname": spec["hostname"]} if spec.get("subdomain") == service and "hostname" in spec else {}
        )

    def open(self, witness: Witness) -> str:
        def connects() -> bool:
            self._waiter.check()
            with suppress(OSError), socket.create_connection(self.port.address, timeout=0.2):
                return True
            return False

        poll(connects, seconds=60, what="kube-proxy to route to the first hop")
        self._waiter.sleep_until(time.time() + _CATCHES_UP_S)
        return self.port.url

    def delay_routing(self, lag_s: float, *, from_the_end: bool = False) -> None:
        for routes in self._routes:
            routes.lag_s, routes.from_the_end = lag_s, from_the_end

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        if not all(routes.wait_away_from(pods, deadline) for routes in self._routes):
            return False
        self._waiter.sleep_until(min(time.time() + _CATCHES_UP_S, deadline))
        return True

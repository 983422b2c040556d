"""The way in on a kind cluster: straight to the workload's pods, by way of kube-proxy."""

import socket
from contextlib import suppress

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
from spot_chaos.kube.api import Api


def addresses_in_use(routes: Routes) -> set[str]:
    """kube-proxy routes to the ready endpoints or, failing any, to those that still serve while they terminate."""

    def having(*conditions: str) -> set[str]:
        return {each["addresses"][0] for each in routes.endpoints if all(map(each["conditions"].get, conditions))}

    return having("ready") or having("serving", "terminating")


class DirectEntry:
    """A NodePort Service of the drill's own, whose endpoints follow those of the workload's Service."""

    def __init__(
        self,
        api: Api,
        lease: KindLease,
        plan: Plan,
        recorder: Recorder,
        pods: PodWatch,
        endpoints: EndpointWatch,
        deployer: Deployer,
    ) -> None:
        self._api, self._waiter, self._pods, self._owner = api, recorder.waiter, pods, plan.owner
        self.port = open_node_port(lease, deployer, plan)
        deployer.create(empty_slice(self.port.service, self.port.service, plan))
        self._slice = slice_path(plan.namespace, self.port.service)
        self._routes = LaggingRoutes(recorder, endpoints, pods, self._copy)

    def _copy(self, before: Routes, after: Routes) -> None:
        """Only where it moves traffic: every node's kube-proxy rewrites its rules at each change."""
        if (addresses_in_use(after), after.ports) != (addresses_in_use(before), before.ports):
            self._api.merge(self._slice, {"endpoints": after.endpoints, "ports": after.ports})

    def open(self, witness: Witness) -> str:
        """Pooled clients stay with the pod that they reach first, so they must not start until any can be reached."""

        def reaches_every_pod() -> bool:
            self._waiter.check()
            with suppress(OSError):
                socket.create_connection(self.port.address, timeout=0.2).close()
            return all(pod.key in (witness.connections or ()) for pod in self._pods.serving(self._owner))

        poll(reaches_every_pod, seconds=60, what="kube-proxy to route to every pod", every=0.01)
        witness.record_connections(self._owner)
        return self.port.url

    def delay_routing(self, lag_s: float, *, from_the_end: bool = False) -> None:
        self._routes.lag_s, self._routes.from_the_end = lag_s, from_the_end

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        return self._routes.wait_away_from(pods, deadline)

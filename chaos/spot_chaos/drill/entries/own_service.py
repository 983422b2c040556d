"""The way in on a kind cluster: straight to the workload's pods, by way of kube-proxy."""

import secrets
import socket
from contextlib import suppress

from spot_chaos._util.waiting import poll
from spot_chaos.cluster.lease import KindLease
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.entries.lagging_routes import LaggingRoutes, entry_objects
from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.pods import PodWatch
from spot_chaos.drill.evidence.witness import Witness
from spot_chaos.drill.plan import Plan
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api


class ServiceEntry:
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
        self._waiter, self._pods = recorder.waiter, pods
        published = lease.link.entrances(lease.survivor)
        service, endpoint_slice = entry_objects(plan, secrets.choice(list(published)) if published else None)
        self.node_port: int = (deployer.create(service) or {})["spec"]["ports"][0]["nodePort"]
        deployer.create(endpoint_slice)
        self._address = (
            ("127.0.0.1", published[self.node_port]) if published else (lease.survivor.address, self.node_port)
        )
        self._routes = LaggingRoutes(api, plan, recorder, endpoints, pods)

    def open(self, witness: Witness) -> str:
        """Pooled clients stay with the pod that they reach first, so they must not start until any can be reached."""

        def reaches_every_pod() -> bool:
            self._waiter.check()
            with suppress(OSError):
                socket.create_connection(self._address, timeout=0.2).close()
            return {pod.key for pod in self._pods.living() if pod.of_workload} <= set(witness.connections or ())

        poll(reaches_every_pod, seconds=60, what="kube-proxy to route to every pod", every=0.01)
        witness.record_connections()
        return "http://{}:{}".format(*self._address)

    def delay_routing(self, lag_s: float) -> None:
        self._routes.lag_s = lag_s

    def wait_away_from(self, pods: set[str], deadline: float) -> bool:
        return self._routes.wait_away_from(pods, deadline)

"""A workload deployed on leased nodes, with all that watches it."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

from spot_chaos._util.errors import Inconclusive
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.protocols import Lease, Site
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deploying.alterations import Altered
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.deploying.placement import Placement
from spot_chaos.drill.deploying.readiness import Readiness
from spot_chaos.drill.evidence.api_witness import ApiWitness
from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.kind_witness import KindWitness
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.evidence.watchdog import Watchdog
from spot_chaos.drill.evidence.witness import Witness
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Deployed
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api
from spot_chaos.metadata.server import MetadataServer


class Deployment:
    """Creates the objects. `watchers` receives what must be stopped before the history is closed."""

    def __init__(
        self,
        api: Api,
        lease: Lease,
        site: Site,
        metadata: MetadataServer,
        plan: Plan,
        recorder: Recorder,
        watchers: ExitStack,
    ) -> None:
        self.api, self.plan, self.doomed, self.metadata = api, plan, lease.doomed, metadata
        address = urlsplit(self.metadata.url(site.doomed[0]))
        self._metadata_address = address.hostname, address.port or 80

        altered, deployer = Altered(plan, site), Deployer(api, lease.undo, plan)
        deployer.create_namespaces(altered.objects)
        self.pods = PodWatch(api, plan, recorder, site.doomed)
        watchers.callback(self.pods.stop)
        self.endpoints = EndpointWatch(api, plan, recorder, self.pods)
        watchers.callback(self.endpoints.stop)
        self.witness: Witness
        cpus = CpuMeter()
        if isinstance(lease, KindLease):
            cpus = lease.link.cpu_meter(lease.survivor)
            self.witness = KindWitness(api, lease.link, lease.nodes, plan, recorder, self.pods, deployer)
        else:
            assert isinstance(lease, StagingLease)
            self.witness = ApiWitness(api, lease.url, recorder, self.pods)
        watchers.callback(self.witness.close)
        watchers.callback(Watchdog(recorder, cpus, self.witness.check, self._check_metadata).stop)

        self.placement = Placement(api, site, recorder)
        self.pods.subscribers.append(lambda pod: self.placement.consider(pod.body))
        self.placement.doom_next(0 if plan.scenario.control else plan.doomed_pods)
        deployer.create_objects(altered.objects)
        recorder.drill.emit(
            Deployed(
                workload=plan.workload,
                namespace=plan.namespace,
                alterations=altered.notes + deployer.notes,
                attribution=self.witness.attribution,
                signals_seen=self.witness.signals_seen,
            )
        )

        self.readiness = Readiness(api, recorder, self.pods, deployer.created, nodes=len(site.doomed) + 1)

    def serving_pods(self) -> list[TrackedPod]:
        return [pod for pod in self.pods.living() if pod.of_workload]

    def _check_metadata(self) -> None:
        try:
            socket.create_connection(self._metadata_address, timeout=10).close()
        except OSError as error:
            raise Inconclusive(f"the metadata server stopped answering: {error}") from None

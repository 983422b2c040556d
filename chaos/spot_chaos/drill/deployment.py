"""A workload deployed on leased nodes, with all that watches it."""

import re
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.text import without_colours
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.protocols import Lease, Site
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deploying.alterations import ADDED_SERVICE, Altered, twin_of
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.deploying.placement import Placement
from spot_chaos.drill.deploying.readiness import Readiness
from spot_chaos.drill.entries.direct import DirectEntry
from spot_chaos.drill.entries.protocol import Entry
from spot_chaos.drill.entries.through import ThroughEntry
from spot_chaos.drill.entries.url import UrlEntry
from spot_chaos.drill.evidence.api_witness import ApiWitness
from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.kind_witness import KindWitness
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.evidence.watchdog import Watchdog
from spot_chaos.drill.evidence.witness import Witness
from spot_chaos.drill.plan import Plan
from spot_chaos.history.events import Deployed
from spot_chaos.history.recorder import Recorder
from spot_chaos.judge.lines import SPRING_BOOT
from spot_chaos.kube.api import Api, pod_path
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.metadata.server import MetadataServer


def uses_claims(workload: Manifest) -> bool:
    claims = (volume.persistent_volume_claim for volume in workload.pod.spec.volumes)
    return any(claims) or bool(dig(workload.body, "spec", "volumeClaimTemplates"))


class Deployment:
    """A plan's objects on a cluster, with the load's way in and all that watches them.

    `watchers` receives what must be stopped before the history is closed.
    """

    entry: Entry
    witness: Witness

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
        self.dead_nodes: set[str] = set()
        address = urlsplit(self.metadata.url(site.doomed[0]))
        self._metadata_address = address.hostname, address.port or 80

        altered, deployer = Altered(plan, site), Deployer(api, lease.undo, plan)
        deployer.create_namespaces(altered.objects)
        self.pods = PodWatch(api, plan, recorder, site.doomed)
        watchers.callback(self.pods.stop)

        def watch(service: str, *, recorded: bool) -> EndpointWatch:
            endpoints = EndpointWatch(api, plan, recorder, self.pods, service, recorded=recorded)
            watchers.callback(endpoints.stop)
            return endpoints

        service = plan.target.service
        lagging = {each.name: watch(twin_of(each.name), recorded=each is service) for each in altered.lagging}
        name = service.name if service else ADDED_SERVICE
        self.endpoints = lagging.get(name) or watch(name, recorded=True)
        if isinstance(lease, KindLease):
            entry: DirectEntry | ThroughEntry
            if plan.way_in:
                entry = ThroughEntry(api, lease, plan, recorder, self.pods, lagging, deployer)
            else:
                entry = DirectEntry(api, lease, plan, recorder, self.pods, self.endpoints, deployer)
            behind_a_hop = plan.target.target_port if plan.way_in else None
            self.entry = entry
            self.witness = KindWitness(lease, plan.namespace, recorder, self.pods, entry.port.number, behind_a_hop)
            cpus = lease.link.cpu_meter(lease.survivor)
        else:
            assert isinstance(lease, StagingLease)
            self.entry, self.witness = UrlEntry(lease.url, recorder.waiter), ApiWitness(api, recorder, self.pods)
            cpus = CpuMeter()
        watchers.callback(self.witness.close)
        watchers.callback(Watchdog(recorder, cpus, self.witness.check, self._check_metadata).stop)

        self.placement = Placement(api, site, recorder, self.pods, self.has_ended)
        self.placement.doom_next(0 if plan.scenario.control else plan.doomed_pods)
        deployer.create_objects(altered.objects)
        recorder.drill.emit(
            Deployed(
                workload=plan.workload,
                namespace=plan.namespace,
                alterations=altered.notes + deployer.notes,
                attribution=self.witness.attribution,
                signals_seen=self.witness.signals_seen,
                emptied_volumes=bool(site.survivor) and uses_claims(plan.target.workload),
            )
        )

        self.readiness = Readiness(api, recorder, self.pods, deployer.created, nodes=len(site.doomed) + 1)

    def serving_pods(self) -> list[TrackedPod]:
        return [pod for pod in self.pods.living() if pod.of_workload]

    def has_ended(self, pod: TrackedPod) -> bool:
        return self.witness.has_exited(pod) or pod.node in self.dead_nodes

    def runs_spring_boot(self) -> bool:
        query = {"container": self.plan.target.container, "limitBytes": 1 << 16}
        with suppress(Inconclusive, IndexError):
            log = self.api.open("GET", f"{pod_path(self.serving_pods()[0].body)}/log", query=query).data
            return bool(re.search(SPRING_BOOT, without_colours(log.decode(errors="replace"))))
        return False

    def _check_metadata(self) -> None:
        try:
            socket.create_connection(self._metadata_address, timeout=10).close()
        except OSError as error:
            raise Inconclusive(f"the metadata server stopped answering: {error}") from None

"""Manifests deployed on leased nodes, with all that watches them."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack
from urllib.parse import urlsplit

from spot_chaos._util.errors import Inconclusive
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.protocols import Lease, Site
from spot_chaos.drill.deploying.alterations import Altered
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.deploying.readiness import Readiness
from spot_chaos.drill.evidence.api_witness import ApiWitness
from spot_chaos.drill.evidence.kind_witness import KindWitness
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod
from spot_chaos.drill.evidence.watchdog import Watchdog
from spot_chaos.drill.evidence.witness import Witness
from spot_chaos.drill.plan import Plan
from spot_chaos.drill.workload import DeployedWorkload, DrillPart
from spot_chaos.history.events import Deployed
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.metadata.server import MetadataServer


def uses_claims(workload: Manifest) -> bool:
    claims = (volume.persistent_volume_claim for volume in workload.pod.spec.volumes)
    return any(claims) or bool(dig(workload.body, "spec", "volumeClaimTemplates"))


class Deployment:
    """The objects of some manifests on a cluster, with all that watches them.

    Each of the `parts` is a workload to reclaim. `recorder` and `watchers` are for what they share.
    """

    witness: Witness

    def __init__(
        self,
        api: Api,
        lease: Lease,
        site: Site,
        metadata: MetadataServer,
        parts: Sequence[DrillPart],
        recorder: Recorder,
        watchers: ExitStack,
    ) -> None:
        plan, *others = plans = [part.plan for part in parts]
        self.api, self.lease, self.site, self.metadata, self.manifests = api, lease, site, metadata, plan.manifests
        self.doomed = lease.doomed
        self.dead_nodes: set[str] = set()
        address = urlsplit(self.metadata.url(site.doomed[0]))
        self._metadata_address = address.hostname, address.port or 80

        altered, deployer = Altered(plan, site, others), Deployer(api, lease.undo, plan)
        deployer.create_namespaces(altered.objects)
        namespaces = {each.namespace for each in plans}
        self.pods = PodWatch(api, plan.id, namespaces, recorder, site.doomed)
        watchers.callback(self.pods.stop)
        self.workloads = [DeployedWorkload(self, part, altered, deployer) for part in parts]
        if isinstance(lease, KindLease):
            ports = [body["spec"]["ports"][0]["nodePort"] for _, body in deployer.created if body["kind"] == "Service"]
            behind_a_hop = plan.target.target_port if plan.way_in else None
            self.witness = KindWitness(lease, namespaces, recorder, self.pods, ports, behind_a_hop)
            cpus = lease.link.cpu_meter(lease.survivor)
        else:
            self.witness, cpus = ApiWitness(api, recorder, self.pods), CpuMeter()
        watchers.callback(self.witness.close)
        watchers.callback(Watchdog(recorder, cpus, self.witness.check, self._check_metadata).stop)

        deployer.create_objects(altered.objects)
        for part in parts:
            part.recorder.drill.emit(self._deployed(part.plan, altered.notes + deployer.notes))
        created = (body for _, body in deployer.created)
        self.readiness = Readiness(api, recorder, self.pods, created, nodes=len(site.doomed) + 1)

    def _deployed(self, plan: Plan, notes: list[str]) -> Deployed:
        return Deployed(
            workload=plan.workload,
            namespace=plan.namespace,
            alterations=plan.warnings + notes,
            attribution=self.witness.attribution,
            signals_seen=self.witness.signals_seen,
            loads_probe=plan.loads_probe,
            emptied_volumes=bool(self.site.survivor) and uses_claims(plan.target.workload),
        )

    def has_ended(self, pod: TrackedPod) -> bool:
        return self.witness.has_exited(pod) or pod.node in self.dead_nodes

    def _check_metadata(self) -> None:
        try:
            socket.create_connection(self._metadata_address, timeout=10).close()
        except OSError as error:
            raise Inconclusive(f"the metadata server stopped answering: {error}") from None

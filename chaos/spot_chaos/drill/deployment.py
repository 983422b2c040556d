"""Manifests deployed on leased nodes, with all that watches them."""

import re
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.text import without_colours
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.protocols import Lease, Site
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deploying.alterations import Altered, added_service, twin_of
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
from spot_chaos.manifests.owners import owner_of
from spot_chaos.metadata.server import MetadataServer


def uses_claims(workload: Manifest) -> bool:
    claims = (volume.persistent_volume_claim for volume in workload.pod.spec.volumes)
    return any(claims) or bool(dig(workload.body, "spec", "volumeClaimTemplates"))


class DrillPart(NamedTuple):
    """What one workload's drill brings to a deployment. `watchers` receives what must stop before it is judged."""

    plan: Plan
    recorder: Recorder
    watchers: ExitStack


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


class DeployedWorkload:
    """One workload that is to be reclaimed: where its pods go, and the load's way in to them."""

    entry: Entry

    def __init__(self, deployment: Deployment, part: DrillPart, altered: Altered, deployer: Deployer) -> None:
        self.deployment, self.plan, self.recorder = deployment, part.plan, part.recorder
        api, lease, pods, plan, recorder = deployment.api, deployment.lease, deployment.pods, part.plan, part.recorder

        def watch(service: str, *, recorded: bool) -> EndpointWatch:
            endpoints = EndpointWatch(api, plan, recorder, pods, service, recorded=recorded)
            part.watchers.callback(endpoints.stop)
            return endpoints

        service = plan.target.service
        lagging = {each.name: watch(twin_of(each.name), recorded=each is service) for each in altered.lagging}
        name = service.name if service else added_service(plan)
        self._endpoints = lagging.get(name) or watch(name, recorded=True)
        if isinstance(lease, StagingLease):
            self.entry = UrlEntry(lease.url, recorder.waiter)
        else:
            assert isinstance(lease, KindLease)
            if plan.way_in:
                self.entry = ThroughEntry(api, lease, plan, recorder, pods, lagging, deployer)
            else:
                self.entry = DirectEntry(api, lease, plan, recorder, pods, self._endpoints, deployer)
        self._is_job = owner_of(plan.target.workload).runs_to_completion
        self.placement = Placement(api, deployment.site, plan, recorder, pods, deployment.has_ended)
        self.placement.doom_next(0 if plan.scenario.control else plan.doomed_pods)

    def serving_pods(self) -> list[TrackedPod]:
        return self.deployment.pods.serving(self.plan.owner)

    def has_stopped(self, pod: TrackedPod) -> bool:
        """The kubelet reports that a second or more later. Only a Job needs its report, to count the pod."""
        return pod.ended if self._is_job else self.deployment.witness.has_exited(pod)

    def wait_all_over(self, pods: list[TrackedPod], deadline: float) -> bool:
        """Whether, before the deadline, these pods of it had ended and routing had left them."""
        keys = {pod.key for pod in pods}

        def ended() -> bool:
            return all(map(self.has_stopped, pods)) and keys.isdisjoint(self._endpoints.routes.ready)

        if not self.recorder.waiter.within(deadline - time.time(), ended):
            return False
        self.deployment.witness.wait_exits_seen(pods, deadline)
        return self.entry.wait_away_from(keys, deadline)

    def runs_spring_boot(self) -> bool:
        query = {"container": self.plan.target.container, "limitBytes": 1 << 16}
        with suppress(Inconclusive, IndexError):
            log = self.deployment.api.open("GET", f"{pod_path(self.serving_pods()[0].body)}/log", query=query).data
            return bool(re.search(SPRING_BOOT, without_colours(log.decode(errors="replace"))))
        return False

"""What the drills of one reclaim have in common, from the lease of the nodes to their release."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from spot_chaos.cluster.protocols import Cluster, Lease
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deployment import Deployment
from spot_chaos.drill.disruptions import reclaim_for
from spot_chaos.drill.workload import DrillPart
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Recorder
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.scenario.model import Scenario


class LeasedDeployment:
    """Leased nodes, their metadata server and the deployment on them. With no `metadata`, it starts a server."""

    deployment: Deployment

    def __init__(
        self, cluster: Cluster, recorder: Recorder, phases: Phases, watchers: ExitStack, metadata: MetadataServer | None
    ) -> None:
        self._cluster, self._recorder, self._phases, self._watchers = cluster, recorder, phases, watchers
        self._metadata = metadata
        self._lease: Lease | None = None

    def deploy(self, parts: Sequence[DrillPart], scenario: Scenario, *, once_equipped: Callable[[], None]) -> None:
        """Returns when the objects exist, and their pods are starting."""
        plan = parts[0].plan
        self._phases.enter("getting the nodes ready")
        metadata = self._metadata = self._metadata or self._watchers.enter_context(MetadataServer())
        lease = self._lease = self._cluster.lease(plan, self._recorder)
        self.speak_for_the_cloud(scenario)
        site = lease.equip(plan, metadata)
        self._phases.enter("deploying")
        once_equipped()
        self.deployment = Deployment(self._cluster.api, lease, site, metadata, parts, self._recorder, self._watchers)
        self._phases.enter("starting the pods", overhead=False)

    def speak_for_the_cloud(self, scenario: Scenario) -> None:
        if self._metadata:
            self._metadata.use(scenario.cloud, require_token=scenario.require_token or None)
            self._metadata.on_read = self._recorder.drill.emit

    def reclaim(self, scenario: Scenario) -> None:
        plan, on_staging = self.deployment.workloads[0].plan, isinstance(self._lease, StagingLease)
        reclaim = reclaim_for(scenario, plan, on_staging=on_staging)
        reclaim(self.deployment, scenario, self._recorder, self._phases).run()

    def collect(self) -> None:
        if hasattr(self, "deployment"):
            self.deployment.witness.collect()

    def release(self, *, last: bool) -> None:
        """It may be called twice."""
        lease, self._lease = self._lease, None
        if lease:
            lease.release(last=last)

"""A drill on a cluster, from its lease to its recovery."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import override

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.protocols import Cluster, Lease
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deployment import Deployment
from spot_chaos.drill.disruptions import reclaim_for
from spot_chaos.drill.disruptions.rolling_update import RollingUpdate
from spot_chaos.drill.plan import Plan
from spot_chaos.drill.recovery import watch_recovery
from spot_chaos.drill.steps import Steps
from spot_chaos.history.events import Control
from spot_chaos.history.recorder import Listener
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.scenario.model import Scenario

_REDELIVERY_S = 3.0
_BENCHED_S = 15.0  # a proxy leaves a dead address alone for a while, and then tries it again


class Drill(Steps):
    """Deploys a plan's manifests on leased nodes, and reclaims some of those nodes.

    `last` says that the run plans no other drill. With no `metadata`, the drill starts a server of its own.
    """

    deployment: Deployment

    def __init__(
        self,
        plan: Plan,
        cluster: Cluster,
        out: Path,
        listener: Listener,
        *,
        metadata: MetadataServer | None = None,
        last: bool = False,
    ) -> None:
        self.plan, self._cluster, self._metadata, self._last = plan, cluster, metadata, last
        self._lease: Lease | None = None
        super().__init__(plan.scenario, plan.workload, out, listener, secret_values(plan.manifests))

    @override
    def start(self) -> None:
        self._phases.enter("getting the nodes ready")
        metadata = self._metadata = self._metadata or self._watchers.enter_context(MetadataServer())
        self._lease = self._cluster.lease(self.plan, self._recorder)
        self._speak_for_the_cloud(metadata)
        site = self._lease.equip(self.plan, metadata)
        self._phases.enter("deploying")
        self._spawn_locust()
        self.deployment = Deployment(
            self._cluster.api, self._lease, site, metadata, self.plan, self._recorder, self._watchers
        )
        self._phases.enter("starting the pods", overhead=False)
        self.deployment.readiness.wait(self.scenario.ready_timeout)
        self._phases.leave()

    def _speak_for_the_cloud(self, metadata: MetadataServer) -> None:
        metadata.use(self.scenario.cloud, require_token=self.scenario.require_token or None)
        metadata.on_read = self._recorder.drill.emit

    @override
    def _change(self, options: Mapping[str, object]) -> None:
        before = self.scenario
        super()._change(options)
        self.plan.check_expectations(self.scenario)
        if self._metadata and (before.cloud, before.require_token) != (
            self.scenario.cloud,
            self.scenario.require_token,
        ):
            self._speak_for_the_cloud(self._metadata)

    @property
    @override
    def _takes_requests(self) -> bool:
        return self.plan.target.target_port is not None

    @override
    def _open_entry(self) -> str:
        return self.deployment.entry.open(self.deployment.witness)

    @override
    def _as_sent(self) -> Scenario:
        host, headers = self.plan.way_in and self.plan.way_in.host, self.scenario.headers
        if not host or "host" in map(str.lower, headers):
            return self.scenario
        return self.scenario.changed({"headers": {**headers, "Host": host}})

    @override
    def _runs_spring_boot(self) -> bool:
        return self.deployment.runs_spring_boot()

    @override
    def _disrupt(self) -> None:
        self._baseline()
        if self.scenario.control:
            self._control()
        reclaim = reclaim_for(self.scenario, self.plan, on_staging=isinstance(self._lease, StagingLease))
        reclaim(self.deployment, self.scenario, self._recorder, self._phases).run()
        killed_at = time.time()
        self._phases.enter("recovering", overhead=False)
        if self._load:
            self._load.lower()
        watch_recovery(self.deployment, self.scenario, self._recorder, loaded=self._load is not None)
        if self.plan.way_in:
            self._recorder.waiter.sleep_until(killed_at + _BENCHED_S)
        self._phases.enter("waiting for outcomes", overhead=False)
        if self._load:
            self._load.finish()
        if self.scenario.job_accepted:
            self._recorder.waiter.sleep_until(time.time() + (self.scenario.timeout or _REDELIVERY_S))

    def _baseline(self) -> None:
        self.deployment.entry.delay_routing(self.scenario.routing_lag)
        inspected = self._recorder.spawn(self.deployment.witness.record_processes)
        self._wait_steady()
        inspected.result()
        if self.plan.way_in and self._load and not self.deployment.witness.connections:
            raise BadInput(
                f"the load that goes in at {self.scenario.through} never reaches {self.plan.target.workload}: "
                "choose a --path that does, or check the hop's own configuration"
            )

    def _control(self) -> None:
        since, old = time.time(), [pod.key for pod in self.deployment.serving_pods()]
        RollingUpdate(self.deployment, self.scenario, self._recorder, self._phases).run()
        ended = time.time()
        if self._load:
            self._load.wait_outcomes()
        self._recorder.drill.emit(Control(t=ended, since=since, pods=old))
        self._phases.enter("baseline", overhead=False)
        self._baseline()

    @override
    def _collect(self) -> None:
        if hasattr(self, "deployment"):
            self.deployment.witness.collect()

    @override
    def _release(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            lease.release(last=self._last)

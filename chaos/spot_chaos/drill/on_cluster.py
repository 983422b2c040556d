"""A drill on a cluster, from its lease to its recovery."""

import time
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import override

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.protocols import Cluster
from spot_chaos.drill.completion import watch_completion
from spot_chaos.drill.disruptions.rolling_update import RollingUpdate
from spot_chaos.drill.leased import LeasedDeployment
from spot_chaos.drill.plan import Plan
from spot_chaos.drill.recovery import watch_recovery
from spot_chaos.drill.redelivery import await_redelivery
from spot_chaos.drill.steps import Steps
from spot_chaos.drill.workload import DeployedWorkload, DrillPart
from spot_chaos.history.events import Control
from spot_chaos.history.recorder import Listener
from spot_chaos.manifests.owners import owner_of
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.scenario.model import Scenario

_BENCHED_S = 15.0  # a proxy leaves a dead address alone for a while, and then tries it again


class ClusterSteps(Steps):
    """The steps of one workload's drill on a cluster, whether or not others share its reclaim."""

    deployed: DeployedWorkload

    def __init__(self, plan: Plan, out: Path, listener: Listener) -> None:
        self.plan = plan
        super().__init__(plan.scenario, plan.workload, out, listener, secret_values(plan.manifests))
        self.part = DrillPart(plan, self._recorder, self._watchers)

    @abstractmethod
    def _lose_nodes(self) -> None:
        """Returns when they are dead."""

    def _record_processes(self) -> None:
        self.deployed.deployment.witness.record_processes()

    @property
    @override
    def _takes_requests(self) -> bool:
        return self.plan.target.target_port is not None

    @override
    def _open_entry(self) -> str:
        return self.deployed.entry.open(self.deployed.deployment.witness)

    @override
    def _as_sent(self) -> Scenario:
        host, headers = self.plan.way_in and self.plan.way_in.host, self.scenario.headers
        if not host or "host" in map(str.lower, headers):
            return self.scenario
        return self.scenario.changed({"headers": {**headers, "Host": host}})

    @override
    def _runs_spring_boot(self) -> bool:
        return self.deployed.runs_spring_boot()

    @override
    def _disrupt(self) -> None:
        self._baseline()
        if self.scenario.control:
            self._control()
        self._lose_nodes()
        killed_at = time.time()
        self._phases.enter("recovering", overhead=False)
        if self._load:
            self._load.lower()
        owner = owner_of(self.plan.target.workload)
        if owner.runs_to_completion:
            watch_completion(self.deployed, self.scenario)
        elif owner.is_scaled:
            watch_recovery(self.deployed, self.scenario, loaded=self._load is not None)
        if self.plan.way_in:
            self._recorder.waiter.sleep_until(killed_at + _BENCHED_S)
        self._phases.enter("waiting for outcomes", overhead=False)
        if self._load:
            self._load.finish()
        if self.scenario.job_accepted:
            await_redelivery(self.deployed, self.scenario, history=self._history, killed_at=killed_at)

    def _baseline(self) -> None:
        self.deployed.entry.delay_routing(self.scenario.routing_lag)
        inspected = self._recorder.spawn(self._record_processes)
        self._wait_steady()
        inspected.result()
        if self.plan.way_in and self._load and not self.deployed.deployment.witness.connections:
            raise BadInput(
                f"the load that goes in at {self.scenario.through} never reaches {self.plan.target.workload}: "
                "choose a --path that does, or check the hop's own configuration"
            )

    def _control(self) -> None:
        since, old = time.time(), [pod.key for pod in self.deployed.serving_pods()]
        RollingUpdate(self.deployed.deployment, self.scenario, self._recorder, self._phases).run()
        ended = time.time()
        if self._load:
            self._load.wait_outcomes()
        self._recorder.drill.emit(Control(t=ended, since=since, pods=old))
        self._phases.enter("baseline", overhead=False)
        self._baseline()


class Drill(ClusterSteps):
    """Deploys a plan's manifests on leased nodes, and reclaims some of those nodes.

    `last` says that the run plans no other drill. With no `metadata`, the drill starts a server of its own.
    """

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
        self._last = last
        super().__init__(plan, out, listener)
        self._leased = LeasedDeployment(cluster, self._recorder, self._phases, self._watchers, metadata)

    @override
    def start(self) -> None:
        self._leased.deploy([self.part], self.scenario, once_equipped=self._spawn_locust)
        (self.deployed,) = self._leased.deployment.workloads
        self._leased.deployment.readiness.wait(self.scenario.ready_timeout)
        self._phases.leave()

    @override
    def _change(self, options: Mapping[str, object]) -> None:
        before = self.scenario
        super()._change(options)
        self.plan.check_expectations(self.scenario)
        if (before.cloud, before.require_token) != (self.scenario.cloud, self.scenario.require_token):
            self._leased.speak_for_the_cloud(self.scenario)

    @override
    def _lose_nodes(self) -> None:
        self._leased.reclaim(self.scenario)

    @override
    def _collect(self) -> None:
        self._leased.collect()

    @override
    def _release(self) -> None:
        self._leased.release(last=self._last)

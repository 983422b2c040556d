"""One drill, from its lease to its result. It acts and records; the judge decides."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.threads import background
from spot_chaos.cluster.protocols import Cluster, Lease
from spot_chaos.drill.deployment import Deployment
from spot_chaos.drill.plan import Plan
from spot_chaos.drill.reclaim import Reclaim, roll
from spot_chaos.history.events import Control, Steady
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Listener, Recorder
from spot_chaos.judge.lines import significant_text
from spot_chaos.judge.result import Result
from spot_chaos.load.run import LoadRun
from spot_chaos.load.warmup import QUIET_S
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.report.folder import claimed, preload, publish

_AFTER_CLEAN_KILL_S = 0.2
_AFTER_KILL_S = 1.5  # longer than the slowest client's pace, so that each meets the dead node
_RECOVERY_S = 30.0
_REDELIVERY_S = 3.0


class Drill:
    """`deploy`, `start_load` and `reclaim`, in that order; and always `close`."""

    deployment: Deployment
    _load: LoadRun

    def __init__(self, plan: Plan, out: Path, listener: Listener, *, last: bool = False) -> None:
        self.plan, self.scenario, self.out = plan, plan.scenario, out
        self._last = last
        self._folder = ExitStack()
        self._history = self._folder.enter_context(claimed(out))
        self._recorder = Recorder(listener)
        self._recorder.redactor.hide(secret_values(plan.manifests))
        self._phases = Phases(self._recorder.drill)
        self._watchers = ExitStack()
        self._lease: Lease | None = None
        self._loading = self._begun = self.concluded = False
        self._change({})

    def run(self, cluster: Cluster, metadata: MetadataServer | None = None) -> Result:
        """All the steps. A cluster that fails before the notice gives an inconclusive result too."""
        try:
            self._begin()
            with self._trouble_recorded():
                self.deploy(cluster, metadata or self._watchers.enter_context(MetadataServer()))
                if self.plan.target.target_port and not self.scenario.no_load:
                    self.start_load({})
                self._disrupt()
            return self._conclude()
        finally:
            self.close()

    def deploy(self, cluster: Cluster, metadata: MetadataServer) -> None:
        self._phases.enter("getting the nodes ready")
        self._lease = cluster.lease(self.plan, self._recorder)
        metadata.use(self.scenario.cloud).on_read = self._recorder.drill.emit
        site = self._lease.equip(self.plan, metadata)
        self._phases.enter("deploying")
        self._load = LoadRun(self._recorder)  # Locust starts up while the pods do
        self._watchers.callback(self._load.close)
        self.deployment = Deployment(
            cluster.api, self._lease, site, metadata, self.plan, self._recorder, self._watchers
        )
        self._phases.enter("starting the pods", overhead=False)
        self.deployment.readiness.wait(self.scenario.ready_timeout)
        self._phases.leave()

    def start_load(self, options: Mapping[str, object]) -> None:
        self._change(options)
        if self._loading or self.concluded:
            raise BadInput("a deployment takes one load, before its reclaim")
        if not self.plan.target.target_port:
            raise BadInput(f"{self.plan.target.workload.name} has no port to send requests to")
        if self.scenario.no_load:
            return
        self._phases.enter("routing")
        url, workload = self.deployment.witness.open_entry(self.deployment.endpoints), self.plan.workload
        self._phases.enter("baseline", overhead=False)
        self._load.start(self.scenario, url=url, pods=workload.replicas, prestop_s=workload.main.prestop_s or 0.0)
        self._loading = True

    def reclaim(self, options: Mapping[str, object]) -> Result:
        if self.concluded:
            raise BadInput("this deployment's drill is over: reclaim it once, inside its `with app.load()` block")
        self._change(options)
        if self.scenario.cloud != self.plan.scenario.cloud:
            self.deployment.metadata.use(self.scenario.cloud)
        self._begin()
        with self._trouble_recorded():
            self._disrupt()
        return self._conclude()

    def interrupt(self) -> None:
        self._recorder.trouble("the drill was interrupted")

    def close(self) -> None:
        with uninterrupted(), self._folder:
            if not self.concluded:
                self.interrupt()
                with suppress(Inconclusive):
                    self._close_history()
            self._release()

    def _change(self, options: Mapping[str, object]) -> None:
        self.scenario = self.scenario.changed(options)
        self.plan.check_expectations(self.scenario)
        self._recorder.redactor.hide(self.scenario.secret_values())
        self._recorder.redactor.spare(significant_text(self.scenario))

    def _begin(self) -> None:
        self._begun = True
        self._recorder.begin(self._history, self.scenario)

    @contextmanager
    def _trouble_recorded(self) -> Iterator[None]:
        try:
            yield
        except (Inconclusive, OSError) as error:
            self._recorder.trouble(str(error))

    def _disrupt(self) -> None:
        prepared = self._recorder.spawn(lambda: self.deployment.witness.before_disruption(self.scenario.routing_lag))
        background(preload)
        self._wait_steady()
        prepared.result()
        if self.scenario.control:
            self._control()
        reclaim = Reclaim(self.deployment, self.scenario, self._recorder, self._phases)
        reclaim.run()
        self._phases.enter("waiting for outcomes", overhead=False)
        waiter = self._recorder.waiter
        if self._loading:
            waiter.sleep_until(
                reclaim.frozen_at + (_AFTER_KILL_S if reclaim.took_running_pods else _AFTER_CLEAN_KILL_S)
            )
            waiter.within(_RECOVERY_S, lambda: self.deployment.endpoints.routes.ready)
            self._load.wait_outcomes()
            self._load.finish()
        if self.scenario.job_accepted:
            waiter.sleep_until(time.time() + (self.scenario.timeout or _REDELIVERY_S))

    def _wait_steady(self) -> None:
        if self._loading:
            self._load.wait_steady()
        else:
            self._phases.enter("baseline", overhead=False)
            since = time.time()
            self._recorder.waiter.sleep_until(since + QUIET_S)
            self._recorder.drill.emit(Steady(since=since, timeout_s=0.0))

    def _control(self) -> None:
        self._phases.enter("rolling update", overhead=False)
        since = time.time()
        replaced = roll(self.deployment, self._recorder, self.scenario.ready_timeout + self.plan.workload.grace_s)
        ended = time.time()
        if self._loading:
            self._load.wait_outcomes()
        self._recorder.drill.emit(Control(t=ended, since=since, pods=replaced))
        self._phases.enter("baseline", overhead=False)
        self.deployment.witness.before_disruption(self.scenario.routing_lag)
        self._wait_steady()

    def _conclude(self) -> Result:
        self._phases.enter("collecting the evidence")
        if hasattr(self, "deployment"):
            with self._trouble_recorded():
                self.deployment.witness.collect()
        self._close_history()
        released = background(self._release)
        try:
            return publish(self.out)
        finally:
            with uninterrupted():
                released.result()

    def _close_history(self) -> None:
        self.concluded = True
        self._watchers.close()
        self._phases.leave()
        try:
            if not self._begun:
                self._begin()
        finally:
            self._recorder.close()

    def _release(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            lease.release(last=self._last)

"""The drills of several workloads, which share one deployment and one reclaim. Each has its own load and history."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import override

from spot_chaos._util.errors import BadInput, Inconclusive, SpotChaosError
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.threads import background
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.protocols import Cluster
from spot_chaos.drill.evidence.calls import observed_calls
from spot_chaos.drill.leased import LeasedDeployment
from spot_chaos.drill.on_cluster import ClusterSteps
from spot_chaos.drill.plan import Plan
from spot_chaos.history.recorder import Listener
from spot_chaos.history.shared import SharedPhases, SharedRecorder
from spot_chaos.judge.result import Result
from spot_chaos.load.forks import LocustForks
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.report.live import LiveView

_WIND_DOWN_S = 15
_DAY_S = 24 * 3600


class _Member(ClusterSteps):
    """One workload's drill, in a thread of its own. It stops at each shared step until the group has taken it."""

    def __init__(self, plan: Plan, out: Path, listener: Listener, forks: LocustForks) -> None:
        super().__init__(plan, out, listener)
        self._forks = forks
        self.phases = self._phases
        self.refusal: SpotChaosError | None = None
        self.equipped, self.ready, self.reclaimed, self.collected = (threading.Event() for _ in range(4))
        self.steady, self.finished = threading.Event(), threading.Event()

    def _pass(self, step: threading.Event) -> None:
        step.wait()
        if self.refusal:
            raise self.refusal
        self._recorder.waiter.check()

    @override
    def start(self) -> None:
        self._pass(self.equipped)
        self._spawn_locust()
        self._pass(self.ready)

    @override
    def _record_processes(self) -> None:
        """The group does it for all."""

    @override
    def _lose_nodes(self) -> None:
        self._phases.enter("waiting for the other workloads")
        self.steady.set()
        own = [pod for pod in self.deployed.serving_pods() if pod.node in self.deployed.deployment.site.doomed]
        self._recorder.waiter.within(
            _DAY_S, lambda: self.reclaimed.is_set() or all(map(self.deployed.has_stopped, own))
        )
        if self._load:
            self._load.lower()  # its drain is over, and the others' need the CPU
        self._pass(self.reclaimed)

    @override
    def _collect(self) -> None:
        if self._load:
            self._load.close()
        self._release()
        self.collected.wait()

    @override
    def _release(self) -> None:
        self.steady.set()
        self.finished.set()


class DrillGroup:
    """Runs plans that have the same manifests and the same reclaim. Call `run`, and always `release`."""

    def __init__(self, cluster: Cluster, plans: Sequence[tuple[Plan, Path]], view: LiveView) -> None:
        self._forks = LocustForks(len(plans))
        self._members = [_Member(plan, out, view.listener(plan.scenario.name), self._forks) for plan, out in plans]
        self._recorder = SharedRecorder({each.plan.owner: each.part.recorder for each in self._members})
        # A service may log the credentials that its caller was sent.
        secrets = [value for plan, _ in plans for value in plan.scenario.secret_values()]
        for recorder in (self._recorder, *(each.part.recorder for each in self._members)):
            recorder.redactor.hide(secrets)
        self._recorder.redactor.hide(secret_values(plans[0][0].manifests))
        self._watchers = ExitStack()
        phases = SharedPhases([each.phases for each in self._members])
        self._leased = LeasedDeployment(cluster, self._recorder, phases, self._watchers, None)
        self.calls: set[tuple[str, str]] = set()  # by owner label, the caller first
        self.never_ready: dict[str, SpotChaosError] = {}  # by owner label, also of objects that are not drilled

    def run(self) -> list[Result | SpotChaosError]:
        """In the order of the plans."""
        outcomes = [background(member.run) for member in self._members]
        try:
            self._guarded(self._rehearse)
            self._open(lambda member: [member.equipped, member.ready, member.reclaimed])
            for member in self._members:
                member.finished.wait()
            self._guarded(self._leased.collect)
        except BaseException:
            self._recorder.trouble("the drill was interrupted")
            self._let_conclude()
            wait(outcomes, _WIND_DOWN_S)
            raise
        self._let_conclude()
        return list(map(_outcome, outcomes))

    def release(self, *, last: bool) -> None:
        with uninterrupted(), closing(self._forks):
            self._leased.release(last=last)

    def _rehearse(self) -> None:
        scenario, parts = self._members[0].scenario, [member.part for member in self._members]
        self._leased.deploy(parts, scenario, once_equipped=lambda: self._open(lambda member: [member.equipped]))
        deployment = self._leased.deployment
        self.never_ready = dict(
            deployment.readiness.failures(max(each.scenario.ready_timeout for each in self._members))
        )
        for member, deployed in zip(self._members, deployment.workloads, strict=True):
            member.deployed, member.refusal = deployed, self.never_ready.get(member.plan.owner)
        self._open(lambda member: [member.ready])
        deployment.witness.record_processes()
        for member in self._members:
            member.steady.wait()
        if isinstance(deployment.lease, KindLease):
            self.calls = observed_calls(deployment.lease.nodes, deployment.pods.living())
        if not all(member.finished.is_set() for member in self._members):
            self._leased.reclaim(scenario)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except BadInput as error:
            for member in self._members:
                member.refusal = error
        except (Inconclusive, OSError) as error:
            self._recorder.trouble(str(error))

    def _open(self, steps: Callable[[_Member], list[threading.Event]]) -> None:
        for member in self._members:
            for step in steps(member):
                step.set()
            member.part.recorder.waiter.notify()

    def _let_conclude(self) -> None:
        with uninterrupted():
            try:
                self._watchers.close()
            finally:
                self._recorder.close()
                self._open(lambda member: [member.equipped, member.ready, member.reclaimed, member.collected])


def _outcome(drill: Future[Result]) -> Result | SpotChaosError:
    try:
        return drill.result()
    except SpotChaosError as error:
        return error

"""The disruptions: each doomed node's notice, window and death, and the rolling update that they are compared with."""

import itertools
import random
import time
from datetime import UTC, datetime
from functools import partial

from spot_chaos.cluster.protocols import DoomedNode
from spot_chaos.drill.deployment import Deployment
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.drill.handler import Handler
from spot_chaos.history.events import NodeKill, Notice
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Recorder
from spot_chaos.scenario.clouds import timing
from spot_chaos.scenario.model import Scenario


def notice_offsets(scenario: Scenario) -> list[float]:
    chance = random.Random(scenario.seed)
    gaps = [scenario.stagger + chance.uniform(0, scenario.jitter) for _ in range(scenario.nodes - 1)]
    return list(itertools.accumulate(gaps, initial=0.0))


class Reclaim:
    def __init__(self, deployment: Deployment, scenario: Scenario, recorder: Recorder, phases: Phases) -> None:
        self._deployment, self._scenario, self._recorder, self._phases = deployment, scenario, recorder, phases
        self._waiter = recorder.waiter
        self._over = itertools.count(1)
        self.took_running_pods = False
        self.frozen_at = 0.0  # the last node

    def run(self) -> None:
        self._phases.enter("reclaiming", overhead=False)
        self._deployment.placement.delay_s = self._scenario.replacement_delay or 0
        began = time.time()
        reclaims = [
            self._recorder.spawn(partial(self._reclaim, node, began + offset))
            for node, offset in zip(self._deployment.doomed, notice_offsets(self._scenario), strict=True)
        ]
        for reclaim in reclaims:
            reclaim.result()
        self._waiter.check()

    def _reclaim(self, node: DoomedNode, moment: float) -> None:
        deployment, scenario = self._deployment, self._scenario
        self._waiter.sleep_until(moment)
        pods = [pod for pod in deployment.pods.of_workload() if pod.node == node.name and not pod.ended]
        handler = Handler(deployment.api, self._recorder, scenario, node.name, deployment.pods.key)
        deadline = self._give_notice(node.name, handler)
        early = not scenario.full_window and self._all_over(pods, deadline)
        if not early:
            self._waiter.sleep_until(deadline)
        deployment.witness.expect_death(node.name)
        frozen_at = node.freeze()
        self.frozen_at = max(self.frozen_at, frozen_at)
        handler.stop()
        self._recorder.drill.emit(NodeKill(t=frozen_at, node=node.name, early=early))
        self.took_running_pods |= not all(pod.ended for pod in pods)
        if next(self._over) == scenario.nodes:
            self._phases.enter("killing the node")
        node.destroy()

    def _give_notice(self, node: str, handler: Handler) -> float:
        now = time.time()
        if self._scenario.no_notice:
            self._recorder.drill.emit(Notice(t=now, node=node, deadline=now, published=False))
            return now
        window_s, _ = timing(self._scenario)
        deadline = self._deployment.metadata.notice(node, window=window_s)
        self._recorder.drill.emit(Notice(t=now, node=node, deadline=deadline))
        if self._scenario.handler == "builtin":
            self._recorder.spawn(lambda: handler.run(self._deployment.metadata.url(node)))
        return deadline

    def _all_over(self, pods: list[TrackedPod], deadline: float) -> bool:
        """Whether, before the deadline, waiting any longer would change nothing."""
        deployment, keys = self._deployment, {pod.key for pod in pods}

        def ended() -> bool:
            return all(pod.ended for pod in pods) and keys.isdisjoint(deployment.endpoints.routes.ready)

        if not self._waiter.within(deadline - time.time(), ended):
            return False
        deployment.witness.wait_exits_seen(pods, deadline)
        return deployment.witness.wait_routed(keys, deadline) and time.time() < deadline


def roll(deployment: Deployment, recorder: Recorder, seconds: float) -> list[str]:
    """Replace every pod, as `kubectl rollout restart` does. The new ones take the seats on the doomed nodes."""
    old = deployment.serving_pods()
    deployment.placement.doom_next(deployment.plan.doomed_pods)
    workload = deployment.plan.target.workload
    path = f"/apis/apps/v1/namespaces/{deployment.plan.namespace}/{workload.kind.lower()}s/{workload.name}"
    restarted = {"kubectl.kubernetes.io/restartedAt": datetime.now(UTC).isoformat()}
    deployment.api.merge(path, {"spec": {"template": {"metadata": {"annotations": restarted}}}})
    what = "the rolling update to end the old pods"
    recorder.waiter.until(lambda: all(pod.ended for pod in old), seconds=seconds * len(old), what=what)
    deployment.readiness.wait(seconds)
    deployment.witness.wait_routed({pod.key for pod in old}, time.time() + seconds)
    return [pod.key for pod in old]

"""What every reclaim does: each doomed node's notice, its window, its death, and the removal of what was left on it."""

import itertools
import random
import time
from abc import abstractmethod
from functools import partial
from typing import override

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.threads import for_each
from spot_chaos.cluster.protocols import DoomedNode
from spot_chaos.drill.disruptions.evicting import mark_disrupted
from spot_chaos.drill.disruptions.protocol import Disruption
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.history.events import NodeKill, NodeRemoved, Notice
from spot_chaos.kube.api import pod_path
from spot_chaos.scenario.clouds import timing
from spot_chaos.scenario.model import Scenario

NODE_REMOVAL_S = 5.0  # the period at which a cloud's controller looks for machines that are gone


def notice_offsets(scenario: Scenario) -> list[float]:
    chance = random.Random(scenario.seed)
    gaps = [scenario.stagger + chance.uniform(0, scenario.jitter) for _ in range(scenario.nodes - 1)]
    return list(itertools.accumulate(gaps, initial=0.0))


class Reclaim(Disruption):
    """The cloud takes the doomed nodes away. A subclass says what is done about each one's notice."""

    name = ""  # as --disruption has it

    @abstractmethod
    def _react(self, node: str) -> None:
        """Runs in the background from the notice on. It should return once `_lives_on` is false."""

    @override
    def run(self) -> None:
        self._phases.enter("reclaiming", overhead=False)
        for workload in self._deployment.workloads:
            workload.placement.make_capacity_late(self._scenario.replacement_delay)
        began = time.time()
        reclaims = [
            self._recorder.spawn(partial(self._reclaim, node, began + offset))
            for node, offset in zip(self._deployment.doomed, notice_offsets(self._scenario), strict=True)
        ]
        for reclaim in reclaims:
            reclaim.result()
        self._waiter.check()

    def _lives_on(self, node: str, seconds: float) -> bool:
        """Wait so long, or until the node dies."""
        return not self._waiter.within(seconds, lambda: node in self._deployment.dead_nodes)

    def _give_notice(self, node: str) -> float:
        """Returns the deadline."""
        now, (window_s, _) = time.time(), timing(self._scenario)
        deadline = self._deployment.metadata.notice(node, window=window_s)
        self._recorder.drill.emit(Notice(t=now, node=node, deadline=deadline, disruption=self.name))
        return deadline

    def _reclaim(self, node: DoomedNode, moment: float) -> None:
        deployment = self._deployment
        self._waiter.sleep_until(moment)
        pods = [pod for pod in deployment.pods.of_workload() if pod.node == node.name and not pod.ended]
        deadline = self._give_notice(node.name)
        self._recorder.spawn(partial(self._react, node.name))
        early = not self._scenario.full_window and self._all_over(pods, deadline)
        if not early:
            self._waiter.sleep_until(deadline)
        deployment.witness.expect_death(node.name)
        frozen_at = node.freeze()
        deployment.dead_nodes.add(node.name)
        self._recorder.drill.emit(NodeKill(t=frozen_at, node=node.name, early=early))
        if len(deployment.dead_nodes) == len(deployment.doomed):
            self._phases.enter("killing the node")
        self._recorder.spawn(partial(self._remove_pods, node.name, frozen_at, early=early))
        node.destroy()

    def _all_over(self, pods: list[TrackedPod], deadline: float) -> bool:
        """Whether, before the deadline, waiting any longer would change nothing."""
        for workload in self._deployment.workloads:
            try:
                if not workload.wait_all_over([pod for pod in pods if pod.owner == workload.plan.owner], deadline):
                    return False
            except Inconclusive as error:  # one workload's drill has broken off, and the others go on
                workload.recorder.trouble(str(error))
                self._waiter.check()
        return time.time() < deadline

    def _remove_pods(self, node: str, frozen_at: float, *, early: bool) -> None:
        """Only the workload's: no kubelet is left to confirm their deletion, and a StatefulSet waits for that."""

        def left() -> list[TrackedPod]:
            return [pod for pod in self._deployment.pods.of_workload() if pod.node == node and not pod.gone]

        def remove(pod: TrackedPod) -> None:
            if not pod.ended:
                mark_disrupted(self._api, pod.body, "DeletionByPodGC")
            self._api.delete(pod_path(pod.body), gracePeriodSeconds=0)

        # Had the drill not killed it early, the kubelet would have confirmed those that have ended in an instant.
        if not (early and all(map(self._deployment.witness.has_exited, left()))):
            self._waiter.sleep_until(frozen_at + NODE_REMOVAL_S)
            self._recorder.drill.emit(NodeRemoved(node=node))
        for_each(left(), remove)

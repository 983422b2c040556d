"""A reclaim as the kubelet's graceful node shutdown deals with it, which is what GKE relies on.

The real one needs D-Bus, which kind's node image lacks. This one deletes the pods, which stops them in the same way,
and hides their deletion from routing. docs/disruptions.md says how the two differ.
"""

from typing import override

from spot_chaos._util.threads import for_each
from spot_chaos.drill.disruptions.evicting import mark_disrupted, remove_pod
from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.kube.taints import add_taint
from spot_chaos.manifests.pod_specs import is_critical
from spot_chaos.scenario.clouds import NODE_SHUTDOWN_GRACE_S

_REFUSES_PODS = {"key": "spot-chaos/shutting-down", "effect": "NoSchedule"}


class NodeShutdown(Reclaim):
    """Stops the ordinary pods and then the critical ones, each group within its 15 s, whatever their budgets say."""

    name = "node-shutdown"

    @override
    def run(self) -> None:
        for workload in self._deployment.workloads:
            workload.entry.delay_routing(self._scenario.routing_lag, from_the_end=True)
        super().run()

    @override
    def _react(self, node: str) -> None:
        add_taint(self._api, node, _REFUSES_PODS, cordon=True)
        if not self._lives_on(node, self._scenario.eviction_delay or 0):
            return
        pods = [pod for pod in self._deployment.pods.living() if pod.node == node and not pod.ended]
        for critical in (False, True):
            if node not in self._deployment.dead_nodes:
                self._stop([pod for pod in pods if is_critical(pod.body) == critical])

    def _stop(self, group: list[TrackedPod]) -> None:
        def stop(pod: TrackedPod) -> None:
            grace_s = int(min(NODE_SHUTDOWN_GRACE_S, pod.body["spec"]["terminationGracePeriodSeconds"]))
            mark_disrupted(self._api, pod.body, "TerminationByKubelet")
            self._recorder.drill.emit(remove_pod(self._api, pod.body, pod.key, delete_with_grace_s=grace_s))

        for_each(group, stop)
        self._waiter.within(NODE_SHUTDOWN_GRACE_S, lambda: all(pod.ended or pod.gone for pod in group))

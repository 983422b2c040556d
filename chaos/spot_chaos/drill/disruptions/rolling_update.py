"""A rolling update: the everyday disruption that a reclaim is compared with."""

import time
from datetime import UTC, datetime
from typing import override

from spot_chaos.drill.disruptions.protocol import Disruption
from spot_chaos.manifests.owners import owner_of


class RollingUpdate(Disruption):
    """Replaces every pod, as `kubectl rollout restart` does. The new ones take the seats on the doomed nodes."""

    @override
    def run(self) -> None:
        self._phases.enter("rolling update", overhead=False)
        (workload,) = self._deployment.workloads
        plan, old = workload.plan, workload.serving_pods()
        seconds = self._scenario.ready_timeout + plan.workload.grace_s
        workload.placement.doom_next(plan.doomed_pods)
        path = owner_of(plan.target.workload).api_path(plan.namespace, plan.workload.name)
        restarted = {"kubectl.kubernetes.io/restartedAt": datetime.now(UTC).isoformat()}
        self._api.merge(path, {"spec": {"template": {"metadata": {"annotations": restarted}}}})
        what = "the rolling update to end the old pods"
        self._waiter.until(lambda: all(pod.ended for pod in old), seconds=seconds * len(old), what=what)
        self._deployment.readiness.wait(seconds)
        workload.entry.wait_away_from({pod.key for pod in old}, time.time() + seconds)

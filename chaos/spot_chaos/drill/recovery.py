"""Watching a workload until it is whole again, and its new pods have been offered load."""

import time

from spot_chaos._util.errors import Inconclusive
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.drill.workload import DeployedWorkload
from spot_chaos.history.events import Recovery
from spot_chaos.kube.api import is_ready
from spot_chaos.scenario.model import Scenario

NO_WORK_S = 10.0
ENOUGH_CONNECTIONS = 10
LEAST_LOADED_S, MOST_LOADED_S = 0.5, 2.0


def watch_recovery(workload: DeployedWorkload, scenario: Scenario, *, loaded: bool) -> None:
    deployment, recorder, placement = workload.deployment, workload.recorder, workload.placement
    doomed = {node.name for node in deployment.doomed}

    def staying() -> list[TrackedPod]:
        return [pod for pod in workload.serving_pods() if pod.node not in doomed and not pod.ended]

    def is_whole() -> bool:
        return sum(is_ready(pod.body) for pod in staying()) >= workload.plan.workload.replicas

    waiter, readiness = recorder.waiter, deployment.readiness
    deadline = max(time.time(), placement.capacity_due_at) + scenario.ready_timeout
    while not waiter.within(min(1, deadline - time.time()), is_whole):
        late = [pod for pod in staying() if not is_ready(pod.body)]
        for pod in late:
            if reason := readiness.no_room_for(pod):
                raise Inconclusive(f"the drill's cluster has no room for the replacement {pod.key}: {reason}")
        if time.time() >= max(deadline, placement.capacity_due_at + scenario.ready_timeout):
            recorder.drill.emit(Recovery(account=readiness.why_late(workload.plan.owner, late)))
            return
    if loaded:
        _offer_load(workload, scenario)
    recorder.drill.emit(Recovery())


def _offer_load(workload: DeployedWorkload, scenario: Scenario) -> None:
    waiter, connections = workload.recorder.waiter, workload.deployment.witness.connections
    new = [pod.key for pod in workload.serving_pods() if pod.uid in workload.placement.replacements]
    if connections is None:
        waiter.sleep_until(time.time() + scenario.routing_lag + MOST_LOADED_S)
    elif new:
        waiter.within(scenario.routing_lag + NO_WORK_S, lambda: all(connections[pod] for pod in new))
        reached_at = time.time()
        waiter.within(MOST_LOADED_S, lambda: all(connections[pod] >= ENOUGH_CONNECTIONS for pod in new))
        waiter.sleep_until(reached_at + LEAST_LOADED_S)

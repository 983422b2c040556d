"""Watching a Job after the reclaim, until it has completed or failed."""

from spot_chaos.drill.workload import DeployedWorkload
from spot_chaos.history.events import JobState
from spot_chaos.kube.api import Json, condition
from spot_chaos.kube.watch import Watch
from spot_chaos.manifests.owners import owner_of
from spot_chaos.scenario.model import Scenario

# The first two come as soon as the outcome is sure, and the others once the last pod has ended.
_CONDITIONS = ("FailureTarget", "SuccessCriteriaMet", "Failed", "Complete")


def state_of(job: Json) -> JobState:
    status = job.get("status", {})
    holds = {kind: found for kind in _CONDITIONS if (found := condition(job, kind)).get("status") == "True"}
    failed = holds.get("FailureTarget") or holds.get("Failed")
    return JobState(
        state="failed" if failed else "complete" if holds else "running",
        reason=failed.get("reason", "") if failed else "",
        failures=status.get("failed", 0) + len(status.get("uncountedTerminatedPods", {}).get("failed", [])),
        backoff_limit=job["spec"]["backoffLimit"],
    )


def watch_completion(workload: DeployedWorkload, scenario: Scenario) -> None:
    plan, recorder, states = workload.plan, workload.recorder, list[JobState]()
    jobs, _, name = owner_of(plan.target.workload).api_path(plan.namespace, plan.workload.name).rpartition("/")

    def changed(job: Json, _deleted: bool) -> None:
        states.append(state_of(job))

    watch = Watch(workload.deployment.api, recorder, jobs, changed, fieldSelector=f"metadata.name={name}")
    try:
        recorder.waiter.until(lambda: states, seconds=30, what=f"the state of Job/{name}")
        recorder.waiter.within(scenario.ready_timeout, lambda: states[-1].state != "running")
    finally:
        watch.stop()
    recorder.drill.emit(states[-1])

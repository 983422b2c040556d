"""Whether a Job's work survived the reclaim."""

from collections.abc import Iterator

from spot_chaos._util.phrases import counted
from spot_chaos.history import events as ev
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, story

IGNORE_DISRUPTIONS = (
    "Give the Job `restartPolicy: Never`, and a podFailurePolicy with the rule "
    "`{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}`."
)


def job_outcome(drill: ObservedDrill) -> Iterator[Diagnosis]:
    evidence, job = drill.evidence, drill.evidence.first(ev.JobState)
    if not (job and drill.reclaimed and evidence.cluster_whole):
        return
    later = drill.availability.replacements
    crashes = [exit for pod in later for exit in evidence.all(ev.Exit, pod) if exit.code]
    if job.state == "failed" and (crashes or job.reason == "DeadlineExceeded"):
        yield Diagnosis(
            "no-recovery",
            f"The Job failed after the reclaim ({job.reason}).",
            "Its next pod must be able to take up work that was begun: see that pod's log."
            if crashes
            else "Raise activeDeadlineSeconds: it must hold the work that a reclaim makes the Job do again.",
            pods=sorted({exit.pod for exit in crashes}),
            evidence=[(exit.t, f"{exit.pod} exits with {exit.code}") for exit in crashes[:3]],
            setting="workload",
            breach=True,
        )
    elif job.state == "running" and not any(evidence.all(ev.ContainerStarted, pod) for pod in later):
        summary = f"No pod took up the Job's work within {seconds(drill.scenario.ready_timeout)}."
        fix = "Look at the Job's events. Kubernetes waits 10 s after its first failed pod, so allow more than that."
        yield Diagnosis("no-recovery", summary, fix, setting="workload", breach=True)
    elif job.state == "failed" or job.failures > len(crashes):
        outcome = f"so the Job failed ({job.reason})" if job.state == "failed" else "so more reclaims would fail it"
        failures = counted(max(job.failures - len(crashes), 1), "failure")
        yield Diagnosis(
            "backoff-used-up",
            f"The reclaim counted as {failures} against a backoffLimit of {job.backoff_limit}, {outcome}.",
            IGNORE_DISRUPTIONS,
            pods=[pod.name for pod in drill.reclaimed],
            evidence=[(job.t, f"the Job is {job.state}")],
            setting="workload",
            breach=job.state == "failed",
        )


def job_not_tested(drill: ObservedDrill) -> Iterator[Diagnosis]:
    job = drill.evidence.first(ev.JobState)
    for pod in drill.reclaimed if job else ():
        main = pod.main
        if not (job and main.exit and main.exit.code == 0):
            continue
        if pod.signal_at > main.alive_until:
            summary = f"{pod.name} had finished its work before it was asked to stop."
            yield Diagnosis("no-doomed-pod", summary, "Give it work that lasts longer.", evidence=story(pod, main))
        elif not (job.failures or main.own_markers or drill.jobs):
            yield Diagnosis(
                "unproven-drain",
                f"{pod.name} exited with 0 on its stop signal, so the Job counted its work as done.",
                "If it leaves work undone, exit with 143. If not, name the line that it logs last with --marker.",
                pods=[pod.name],
                evidence=story(pod, main),
            )


RULES = (job_outcome, job_not_tested)

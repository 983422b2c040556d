"""Jobs that a reclaimed pod left open: lost for good, or perhaps still to be delivered again."""

from collections.abc import Iterator

from spot_chaos._util.phrases import counted, listed
from spot_chaos.history.events import Trouble
from spot_chaos.judge.jobs import JobBook
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.diagnosis import QUIETER_MACHINE, Diagnosis, seconds, story


def _telling_jobs(drill: ObservedDrill) -> JobBook | None:
    """A job is unfinished only if no log shows it finished, up to the very end of the drill."""
    whole = drill.evidence.logs_whole and not drill.evidence.first(Trouble)
    return drill.jobs if drill.jobs and whole and drill.jobs.totals.finished else None


def accepted_work_lost(drill: ObservedDrill, pod: ReclaimedPod) -> Iterator[Diagnosis]:
    if not (jobs := _telling_jobs(drill)) or not (lost := jobs.lost.get(pod.name)):
        return
    summary = f"{pod.name} accepted {counted(len(lost), 'job')} that no pod finished: "
    summary += f"{listed([line.job for line in lost])}."
    fix = "Await the executor before closing pools and logging the marker, or acknowledge only finished jobs."
    if redelivery_s := drill.scenario.redelivery:
        summary += f" The broker's {seconds(redelivery_s)} for a redelivery ran out, and it went on with new jobs."
        fix = "Acknowledge a job, or commit its offset, only once it is finished."
    yield Diagnosis(
        "accepted-work-lost",
        summary,
        fix,
        evidence=[(lost[0].t, f"{pod.name} accepts job {lost[0].job}"), *story(pod, pod.main)],
        setting="workload",
        breach=True,
    )


def awaiting_redelivery(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if not (jobs := _telling_jobs(drill)) or not (waiting := jobs.waiting):
        return
    why, fix = _why_untold(drill, jobs)
    yield Diagnosis(
        "awaiting-redelivery",
        f"The drill ended with {counted(len(waiting), 'job')} of a reclaimed pod unfinished: "
        f"{listed([line.job for line in waiting])}. {why}",
        fix,
        pods=sorted({line.pod for line in waiting}),
        evidence=[(waiting[0].t, f"{waiting[0].pod} accepts job {waiting[0].job}")],
    )


def _why_untold(drill: ObservedDrill, jobs: JobBook) -> tuple[str, str]:
    redelivery_s = drill.scenario.redelivery
    if jobs.waiting == jobs.takeover.unfinished_elsewhere:
        return (
            "Another pod took over, and was not seen to finish.",
            "If a job takes that long, raise --redelivery: the drill then waits longer. Otherwise, see that pod's log.",
        )
    if redelivery_s is None:
        return (
            "A job that is lost looks the same as one that a broker has yet to deliver again.",
            "Give --redelivery the longest that your broker takes for that, or 0 if there is no broker.",
        )
    if jobs.takeover.outlasts(redelivery_s):
        return f"Others came back later than the stated {seconds(redelivery_s)}.", "Raise --redelivery."
    if jobs.takeover.is_over(redelivery_s):
        return "The machine was too slow for the broker's time to count.", QUIETER_MACHINE
    return (
        f"No pod took a new job once the broker's {seconds(redelivery_s)} were over, so it may have stopped "
        "delivering.",
        "Keep jobs coming, and another consumer running, until the drill ends.",
    )

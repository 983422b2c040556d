"""What is worth knowing, and never changes a verdict."""

from collections.abc import Iterator

from spot_chaos._util.phrases import counted, listed
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.result import Requests
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, story


def resendable(drill: ObservedDrill) -> Iterator[Diagnosis]:
    """Other protocols prove that the server never took the work, so there it is part of a clean end."""
    attempts = [attempt for attempt in drill.traffic.bad if attempt.resendable]
    if attempts and drill.scenario.protocol in (None, "http1"):
        yield Diagnosis(
            "resendable",
            f"{counted(len(attempts), 'idempotent request')} met a kept-alive connection as it closed. Most clients "
            "resend these unseen, so they do not count as lost; a POST in their place would be.",
            "From the stop signal on, send `Connection: close` with each answer.",
            pods=sorted({attempt.pod for attempt in attempts if attempt.pod}),
            evidence=[(attempts[0].end, "the first connection closes under a request")],
        )


def job_done_twice(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if drill.jobs and (jobs := drill.jobs.done_twice) and not drill.jobs.ids_collide:
        yield Diagnosis(
            "job-done-twice",
            f"{counted(len(jobs), 'job')} finished more than once: {listed(jobs)}.",
            "Make jobs idempotent, or acknowledge each finished job before the process exits.",
        )


def early_marker(drill: ObservedDrill) -> Iterator[Diagnosis]:
    """A service that watches the notice itself may well drain before its eviction, but then it takes no more work."""
    for pod in drill.reclaimed:
        marker = pod.main.marker
        if (
            pod.outcome == "drained"
            and marker
            and marker.t < pod.leaving_at
            and _served_after(drill, pod.name, marker.t)
        ):
            yield Diagnosis(
                "early-marker",
                f"{pod.name} logged its marker {seconds(pod.leaving_at - marker.t)} before it was asked to stop, and "
                "took requests afterwards.",
                "Choose a marker that is logged only at the end of the drain.",
                pods=[pod.name],
                evidence=story(pod, pod.main),
            )


def _served_after(drill: ObservedDrill, pod: str, t: float) -> bool:
    return bool(drill.traffic.reached({pod}, lambda start, _: start > t))


def idle_pod(drill: ObservedDrill) -> Iterator[Diagnosis]:
    idle = [pod.name for pod in drill.reclaimed if pod.name not in drill.busy_pods]
    if idle and drill.busy_pods:
        summary = f"No work reached {listed(idle)}, so only the other reclaimed pods were tested under load."
        yield Diagnosis("idle-pod", summary, "Raise the load until every pod has a share.", pods=idle)
    if late := [pod.name for pod in drill.latecomers]:
        summary = f"{listed(late)} landed on a doomed node during the wave and never served, and so is not judged."
        yield Diagnosis("idle-pod", summary, "Nothing needs to change.", pods=late)


def control(drill: ObservedDrill) -> Iterator[Diagnosis]:
    rollout = drill.control
    if not rollout or not drill.reclaimed:
        return
    drained = sum(pod.outcome == "drained" for pod in drill.reclaimed)
    in_rollout = rollout.requests.lost > 0 or rollout.drained < rollout.pods
    in_reclaim = drill.traffic.requests.lost > 0 or drained < len(drill.reclaimed)
    if in_rollout and in_reclaim:
        lesson, fix = "The fault is in every shutdown", "Mend the shutdown itself: each deployment suffers from it too."
    elif in_reclaim:
        lesson = "The fault is only in the reclaim"
        fix = "Look at what a rollout does not have: the window, disruption budgets, and no replacement ready first."
    elif in_rollout:
        lesson, fix = "Only the rolling update went wrong", "Check the rollout's strategy and the readiness probe."
    else:
        return
    yield Diagnosis(
        "control",
        f"{lesson}: the rolling update {_score(rollout.drained, rollout.pods, rollout.requests)}; "
        f"the reclaim {_score(drained, len(drill.reclaimed), drill.traffic.requests)}.",
        fix,
    )


def _score(drained: int, pods: int, requests: Requests) -> str:
    return (
        f"drained {drained} of {counted(pods, 'pod')} and lost {requests.lost:,} of {counted(requests.sent, 'request')}"
    )


RULES = (resendable, job_done_twice, early_marker, idle_pod, control)

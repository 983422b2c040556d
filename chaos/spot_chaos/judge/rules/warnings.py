"""What is worth knowing, and never changes a verdict."""

import math
from collections.abc import Iterator

from spot_chaos._util.phrases import counted, listed
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.result import Requests
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, story

SUGGESTED_IN_FLIGHT = 20


def resendable(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if attempts := [attempt for attempt in drill.traffic.bad if attempt.resendable]:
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


def drain_not_exercised(drill: ObservedDrill) -> Iterator[Diagnosis]:
    for pod in drill.reclaimed:
        had_jobs = drill.jobs and drill.jobs.open_at_stop[pod.name]
        if drill.traffic.in_flight_at_signal.get(pod.name) == 0 and pod.name in drill.busy_pods and not had_jobs:
            yield Diagnosis(
                "drain-not-exercised",
                f"{pod.name} had nothing in flight at its stop signal, so its drain had nothing to wait for.",
                _load_that_would(drill, pod.prestop_s(pod.main) or 0),
                pods=[pod.name],
                evidence=story(pod, pod.main),
            )


def _load_that_would(drill: ObservedDrill, prestop_s: float) -> str:
    if not drill.traffic.requests.sent:
        return "Feed the worker enough jobs that it is never idle."
    in_flight, slowest_s = max(SUGGESTED_IN_FLIGHT, 2 * (drill.scenario.in_flight or 0)), drill.traffic.slowest_ok_s
    takes_s = max(0.5, math.ceil(prestop_s - drill.routing.lag_s))
    slower = f"Load a path that takes {seconds(takes_s)} or more; the slowest answer here took {seconds(slowest_s)}."
    return slower if drill.is_bare_process else f"{slower} Or keep requests open with --in-flight {in_flight}."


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


RULES = (resendable, job_done_twice, early_marker, drain_not_exercised, idle_pod, control)

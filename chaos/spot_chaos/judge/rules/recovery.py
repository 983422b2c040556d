"""What went wrong between the reclaim and the workload's being whole again."""

from collections.abc import Iterator
from statistics import median

from spot_chaos._util.phrases import counted, listed
from spot_chaos.history import events as ev
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.rules.diagnosis import QUIETER_MACHINE, Diagnosis, errors_of, seconds

MANY_TIMES = 5
NOTICEABLY_S = 0.5
_ENOUGH_FOR_A_MEDIAN = 3


def no_recovery(drill: ObservedDrill) -> Iterator[Diagnosis]:
    evidence, availability = drill.evidence, drill.availability
    watched = availability.watched
    if not (watched and evidence.deployed and drill.reclaimed and evidence.cluster_whole) or availability.whole_at:
        return
    workload = evidence.deployed.workload
    late = [pod for pod in availability.replacements if availability.ready_at(pod) is None]
    exits = [exit for pod in late for exit in evidence.all(ev.Exit, pod) if exit.code]
    summary = (
        f"{workload.name} was not back at {counted(workload.replicas, 'ready pod')} "
        f"within {seconds(drill.scenario.ready_timeout)}.\n{watched.account}"
    ).rstrip()
    if evidence.deployed.emptied_volumes:
        fix = "The replacement got an empty folder in place of its volume, which may be why. Use a staging cluster."
        yield Diagnosis("harness-trouble", summary, fix, pods=late)
    elif not exits and drill.machine.saturated(availability.began_at, watched.t):
        yield Diagnosis("starved-machine", f"No CPU was to spare, and {summary}", QUIETER_MACHINE, breach=True)
    else:
        yield Diagnosis(
            "no-recovery",
            summary,
            "The first pods started with no load on the service, and this one could not start beside it. Mend the "
            "step at which its last lines stop." + (" If it is merely slow, raise --ready-timeout." * (not exits)),
            pods=late,
            evidence=[(exit.t, f"{exit.pod} exits with {exit.code}") for exit in exits[:3]],
            setting="workload",
            breach=True,
        )


def cold_replacement(drill: ObservedDrill, lost: list[Attempt]) -> Iterator[Diagnosis]:
    ready = {pod: t for pod in drill.availability.replacements if (t := drill.availability.ready_at(pod))}

    def went_to_one(attempt: Attempt) -> bool:
        untied = attempt.pod is None and not drill.traffic.ties_requests
        return attempt.pod in ready or (untied and attempt.start >= min(ready.values()))

    if claims := list(filter(went_to_one, lost if ready else [])):
        pods = sorted({each.pod for each in claims if each.pod} or ready)
        yield Diagnosis(
            "cold-replacement",
            f"The replacement {listed(pods)} was ready, and failed {counted(len(claims), 'request')} "
            f"({errors_of(claims)}).",
            "Give it a readiness probe that passes only once it can serve: an HTTP request that needs what the real "
            "ones need, and not just an open port.",
            pods=pods,
            claims=claims,
            evidence=[(ready[pod], f"{pod} is ready") for pod in pods[:3]],
            setting="workload",
        )


def slow_answers(drill: ObservedDrill, lost: list[Attempt]) -> Iterator[Diagnosis]:
    """A fail only through --max-latency."""
    fix = "Run more replicas, so that those that are left have room for the load."
    if claims := [each for each in lost if each.error == "slow"]:
        slowest = seconds(max(each.seconds for each in claims))
        summary = f"{counted(len(claims), 'answer')} took longer than --max-latency, and up to {slowest}."
        yield Diagnosis("slow-answers", summary, fix, claims=claims, setting="replicas")
        return
    medians = [(each.at, each.median_s) for each in drill.slices if each.median_s and each.ok >= _ENOUGH_FOR_A_MEDIAN]
    before, after = [took for at, took in medians if at < 0], [(took, at) for at, took in medians if at >= 0]
    if not (before and after):
        return
    usual_s, (worst_s, at) = median(before), max(after)
    if worst_s >= max(MANY_TIMES * usual_s, usual_s + NOTICEABLY_S):
        yield Diagnosis(
            "slow-answers",
            f"Answers that took {seconds(usual_s)} in the baseline took {seconds(worst_s)} during the reclaim.",
            f"{fix} --max-latency makes this a fail.",
            evidence=[(drill.zero + at, "answers are slowest")],
            setting="replicas",
        )

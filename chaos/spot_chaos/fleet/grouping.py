"""Which workloads may share a reclaim, and whose verdict from a shared one does not stand."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from spot_chaos.cluster.kind_config import MOST_PODS
from spot_chaos.drill.plan import Plan
from spot_chaos.fleet.members import FleetMember
from spot_chaos.judge.proof import WELL_AFTER_S
from spot_chaos.judge.result import Result
from spot_chaos.manifests.owners import owner_of
from spot_chaos.manifests.pod_specs import is_critical, pod_template
from spot_chaos.scenario import options

Calls = set[tuple[str, str]]  # by owner label, the caller first

_SYSTEM_PODS = 20
_OF_THE_RECLAIM = ("nodes", *(option.name for option in options.RECLAIM))
_FROM_A_BUSY_MACHINE = ("harness-trouble", "evidence-gap", "container-down", "errors-before-notice", "starved-machine")


class Candidate(NamedTuple):
    """A workload that waits for a reclaim, which it may share with `most` in all. `notes` go into its report."""

    member: FleetMember
    plan: Plan
    ties: set[str]
    most: int
    notes: tuple[str, ...] = ()


def next_group(waiting: Sequence[Candidate], calls: Calls, *, workloads: int) -> list[Candidate]:
    """The first that waits, with all that can join it. Each of the other `workloads` needs a pod too."""
    group, room = [waiting[0]], MOST_PODS - _SYSTEM_PODS - workloads - waiting[0].plan.workload.replicas
    for candidate in waiting[1:]:
        most, pods = min(each.most for each in (*group, candidate)), candidate.plan.workload.replicas
        if len(group) < most and pods <= room and all(_may_share(candidate, other, calls) for other in group):
            group.append(candidate)
            room -= pods
    # The first plan decides where the objects go that name no namespace.
    return sorted(group, key=lambda each: each.plan.target.workload.namespace is not None)


def _may_share(one: Candidate, other: Candidate, calls: Calls) -> bool:
    a, b = one.plan, other.plan
    homes = {plan.namespace for plan in (a, b) if plan.target.workload.namespace is None}
    return (
        one.member.source == other.member.source
        and all(getattr(a.scenario, name) == getattr(b.scenario, name) for name in _OF_THE_RECLAIM)
        and a.owner != b.owner
        and len(homes) <= 1
        and one.ties.isdisjoint(other.ties)
        and not any(map(_needs_its_own, (a, b)))
        and b.owner not in reached_from(a.owner, calls)
        and a.owner not in reached_from(b.owner, calls)
    )


def _needs_its_own(plan: Plan) -> bool:
    """Its load or its turn to stop is not like the others'."""
    scenario, workload = plan.scenario, plan.target.workload
    waits_its_turn = not owner_of(workload).is_scaled or is_critical(pod_template(workload.body))
    return bool(waits_its_turn or scenario.through or scenario.control or scenario.remote_workers)


def reached_from(caller: str, calls: Calls) -> set[str]:
    """Those that it calls, directly or by way of others."""
    reached: set[str] = set()
    latest = {caller}
    while latest := {called for calling, called in calls if calling in latest} - reached:
        reached |= latest
    return reached - {caller}


def needs_more_room(result: Result, *, crowded: bool = False) -> bool:
    """Whether the drill might show more with less of the machine taken by others.

    A pod that waits for a CPU gets its signal late, so that a fail in a `crowded` reclaim can have the wrong cause.
    """
    kinds = {finding.kind for finding in result.findings}
    if result.verdict == "fail":
        return crowded or "starved-machine" in kinds
    if result.verdict == "inconclusive" and not kinds.isdisjoint(_FROM_A_BUSY_MACHINE):
        return True
    # Shared out, the load may have been too light. No load proves a drain on a path that answers at once.
    unproven = not kinds.isdisjoint(("unproven-drain", "drain-not-exercised"))
    return unproven and _usual_s(each.median_s for each in result.traffic) > WELL_AFTER_S


def _usual_s(medians: Iterable[float | None]) -> float:
    return median([each for each in medians if each] or [0])

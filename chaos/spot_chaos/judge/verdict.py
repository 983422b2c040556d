"""From the rules' diagnoses to the verdict and its findings."""

from collections.abc import Iterable

from spot_chaos._util.phrases import listed
from spot_chaos.history import events as ev
from spot_chaos.judge import views
from spot_chaos.judge.diagnose import Diagnoser
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.kinds import DOUBTS, FAULTS, KINDS
from spot_chaos.judge.not_checked import not_checked
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.result import Finding, Moment, PhaseTime, Result, Verdict
from spot_chaos.judge.rules.diagnosis import Diagnosis
from spot_chaos.judge.rules.unproven import is_unproven


def judge(events: Iterable[ev.Event], *, workload: str | None = None) -> Result:
    """Reads the events once. The header comes first, and the order of the rest changes nothing.

    Name the `workload` where the history holds several.
    """
    evidence = Evidence(events, workload)
    drill = ObservedDrill(evidence)
    verdict, findings = _weigh(drill, Diagnoser(drill).found)
    notice, availability, gaps = evidence.first(ev.Notice), drill.availability, not_checked(drill)
    return Result(
        verdict=verdict,
        findings=findings,
        requests=drill.traffic.requests,
        pods=[views.pod(drill, pod) for pod in drill.reclaimed],
        nodes=[views.node(drill, notice) for notice in evidence.all(ev.Notice)],
        scenario=drill.scenario,
        workload=drill.workload,
        noticed_at=notice.t if notice else None,
        alterations=evidence.deployed.alterations if evidence.deployed else [],
        losses=views.losses(drill),
        traffic=drill.slices,
        jobs=drill.jobs.totals if drill.jobs else None,
        control=drill.control,
        disruption=(notice.disruption or None) if notice else None,
        runtime=drill.runtime.name if drill.runtime else None,
        outage_s=None if drill.is_job else availability.outage_s,
        recovery_s=round(availability.whole_at - availability.began_at, 3) if availability.whole_at else None,
        recovered_at=drill.at(availability.whole_at) if availability.whole_at else None,
        not_checked=list(gaps),
        why_not_checked=gaps,
        clouds=views.cloud_fits(drill),
        phases=[PhaseTime(name=p.name, seconds=p.seconds, overhead=p.overhead) for p in evidence.all(ev.Phase)],
    )


def _weigh(drill: ObservedDrill, found: list[Diagnosis]) -> tuple[Verdict, list[Finding]]:
    scenario = drill.scenario
    groups = {kind: [each for each in found if each.kind == kind] for kind in KINDS}
    groups = {kind: group for kind, group in groups.items() if group}
    lost = {
        kind: [attempt for each in group for attempt in each.claims if drill.traffic.is_final(attempt)]
        for kind, group in groups.items()
    }
    breaches = {each.kind for each in found if each.breach}

    held = [kind for kind in groups if kind in FAULTS and kind not in scenario.waive]
    proven = {kind: sum(not is_unproven(drill, attempt) for attempt in lost[kind]) for kind in held}
    too_many = sum(proven.values()) > scenario.allow_lost
    errors = [kind for kind in held if kind in breaches or (too_many and proven[kind])]

    if errors or breaches:  # what the drain did is known well enough
        groups = {kind: group for kind, group in groups.items() if kind != "unproven-drain"}
    doubts = [kind for kind in groups if kind in DOUBTS]
    # Losses that starvation explains matter only if, with them, more were lost than allowed.
    at_worst = sum(len(lost[kind]) for kind in (*held, *doubts))
    if doubts == ["starved-machine"] and "starved-machine" not in breaches and at_worst <= scenario.allow_lost:
        doubts = []

    order = [*errors, *doubts, *(kind for kind in groups if kind not in errors + doubts)]
    findings = [_finding(drill, groups[kind], len(lost[kind]), is_error=kind in errors) for kind in order]
    return "fail" if errors else "inconclusive" if doubts else "pass", findings


def _finding(drill: ObservedDrill, group: list[Diagnosis], lost: int, *, is_error: bool) -> Finding:
    """One finding for all the pods that share a fault, told by the one that it cost the most."""
    lead = max(group, key=lambda each: (each.breach, len(each.claims)))
    pods = list(dict.fromkeys(pod for each in (lead, *group) for pod in each.pods))
    summary = lead.summary
    if others := [pod for pod in pods if pod not in lead.pods]:
        summary += f" Likewise {listed(others)}."
    claims = sorted(attempt.end for each in group for attempt in each.claims)
    if claims and not lost:
        summary += " Retries made up for the losses."
    sightings = {*lead.evidence, *zip(claims[:1], ["the first request is lost"], strict=False)}
    sightings |= {(t, "the last request is lost") for t in claims[1:][-1:]}
    own_fix = drill.runtime and drill.runtime.fix(lead.kind)
    return Finding(
        kind=lead.kind,
        severity="error" if is_error else "warning",
        summary=summary,
        fix=f"{lead.fix} {own_fix}" if own_fix else lead.fix,
        pods=pods,
        requests=lost,
        evidence=[Moment(drill.at(t), text) for t, text in sorted(sightings)],
        place=drill.workload.places.get(lead.setting) if drill.workload and lead.setting else None,
        waived=lead.kind in drill.scenario.waive and lead.kind not in DOUBTS,
    )

"""From the rules' diagnoses to the verdict and its findings."""

from collections.abc import Iterable

from spot_chaos import events as ev
from spot_chaos.judge import views
from spot_chaos.judge.case import Case
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.inquiry import Inquiry
from spot_chaos.judge.kinds import DOUBTS, FAULTS, KINDS
from spot_chaos.judge.result import Finding, Moment, PhaseTime, Result, Verdict
from spot_chaos.judge.rules.diagnosis import Diagnosis
from spot_chaos.judge.rules.excuses import unproven
from spot_chaos.judge.slices import slices
from spot_chaos.phrases import listed


def judge(events: Iterable[ev.Event]) -> Result:
    """Reads the events once. The header comes first, and the order of the rest changes nothing."""
    evidence = Evidence(events)
    case = Case(evidence)
    verdict, findings = _weigh(case, Inquiry(case).found)
    notice = evidence.first(ev.Notice)
    return Result(
        verdict=verdict,
        findings=findings,
        requests=case.traffic.requests,
        pods=[views.pod(case, life) for life in case.lives],
        nodes=[views.node(case, notice) for notice in evidence.all(ev.Notice)],
        scenario=case.scenario,
        workload=case.workload,
        noticed_at=notice.t if notice else None,
        alterations=evidence.deployed.alterations if evidence.deployed else [],
        losses=views.losses(case),
        traffic=slices(case),
        jobs=case.jobs.totals if case.jobs else None,
        control=case.control,
        clouds=views.cloud_fits(case),
        phases=[PhaseTime(name=p.name, seconds=p.seconds, overhead=p.overhead) for p in evidence.all(ev.Phase)],
    )


def _weigh(case: Case, found: list[Diagnosis]) -> tuple[Verdict, list[Finding]]:
    scenario = case.scenario
    groups = {kind: [each for each in found if each.kind == kind] for kind in KINDS}
    groups = {kind: group for kind, group in groups.items() if group}
    lost = {
        kind: [attempt for each in group for attempt in each.claims if case.traffic.is_final(attempt)]
        for kind, group in groups.items()
    }
    breaches = {each.kind for each in found if each.breach}

    held = [kind for kind in groups if kind in FAULTS and kind not in scenario.waive]
    proven = {kind: sum(not unproven(case, attempt) for attempt in lost[kind]) for kind in held}
    too_many = sum(proven.values()) > scenario.allow_lost
    errors = [kind for kind in held if kind in breaches or (too_many and proven[kind])]

    doubts = [kind for kind in groups if kind in DOUBTS]
    # Losses that starvation explains matter only if, with them, more were lost than allowed.
    at_worst = sum(len(lost[kind]) for kind in (*held, *doubts))
    if doubts == ["starved-machine"] and "starved-machine" not in breaches and at_worst <= scenario.allow_lost:
        doubts = []

    order = [*errors, *doubts, *(kind for kind in groups if kind not in errors + doubts)]
    findings = [_finding(case, groups[kind], len(lost[kind]), is_error=kind in errors) for kind in order]
    return "fail" if errors else "inconclusive" if doubts else "pass", findings


def _finding(case: Case, group: list[Diagnosis], lost: int, *, is_error: bool) -> Finding:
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
    return Finding(
        kind=lead.kind,
        severity="error" if is_error else "warning",
        summary=summary,
        fix=lead.fix,
        pods=pods,
        requests=lost,
        evidence=[Moment(case.at(t), text) for t, text in sorted(sightings)],
        place=case.workload.places.get(lead.setting) if case.workload and lead.setting else None,
        waived=lead.kind in case.scenario.waive and lead.kind not in DOUBTS,
    )

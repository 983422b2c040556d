"""Why a drill proves nothing."""

import math
from collections.abc import Iterator

from spot_chaos import events as ev
from spot_chaos.judge.case import Case
from spot_chaos.judge.rules.diagnosis import Diagnosis, errors_of, seconds, who
from spot_chaos.phrases import counted, listed

RUN_AGAIN = "This is not the service's fault. Run the drill again; `spot-chaos doctor` checks the machine."
LOAD_PAUSES_S = 2.0


def harness_trouble(case: Case) -> Iterator[Diagnosis]:
    if troubles := case.evidence.all(ev.Trouble):
        evidence = [(trouble.t, trouble.message.partition("\n")[0][:100]) for trouble in troubles[:3]]
        yield Diagnosis("harness-trouble", f"The drill broke down: {troubles[0].message}", RUN_AGAIN, evidence=evidence)
    elif failures := [attempt for attempt in case.traffic.bad if attempt.error == "client"]:
        yield Diagnosis(
            "harness-trouble",
            f"The load generator itself failed {counted(len(failures), 'request')}.",
            "Raise the limit on open files, or lower the load; `spot-chaos doctor` checks the machine.",
            evidence=[(failures[0].end, "the load generator fails a request")],
        )


def evidence_gap(case: Case) -> Iterator[Diagnosis]:
    if gaps := list(dict.fromkeys(_gaps(case))):
        yield Diagnosis("evidence-gap", f"The evidence is incomplete: {listed(gaps)}.", RUN_AGAIN)
    containers = [container.name for container in case.workload.containers] if case.workload else []
    for pattern in (*case.scenario.marker, *case.scenario.failure_line):
        if containers and pattern.container not in (None, *containers):
            summary = f"A pattern names the container {pattern.container}, and the pod has no log of that name."
            yield Diagnosis("evidence-gap", summary, f"Name one of {', '.join(containers)}.")


def _gaps(case: Case) -> Iterator[str]:
    evidence = case.evidence
    if not evidence.first(ev.Closed):
        yield "the history breaks off"
    yield from (f"{source} {flaw}" for source, flaw in evidence.flaws.items())
    if evidence.ledger.unpaired:
        yield f"{counted(evidence.ledger.unpaired, 'request')} without both a start and an outcome"
    if not evidence.deployed:
        yield "nothing was deployed"
    if not evidence.first(ev.Notice):
        yield "no notice was given"
    if case.traffic.requests.sent and not case.steady:
        yield "the warm-up never ended"
    for notice in evidence.all(ev.Notice):
        if not case.is_bare_process and evidence.death_of(notice.node) == math.inf:
            yield f"{notice.node} was never killed"
    for life in case.lives:
        for ending in life.endings:
            source = ev.log_source(life.name, ending.name)
            if not ending.log_whole and source not in evidence.flaws:
                yield f"{source} is missing"
            if ending.outcome == "unknown" and not ending.exit and ending.down_since is None:
                yield f"{ending.name} of {life.name} was not seen to end"


def no_doomed_pod(case: Case) -> Iterator[Diagnosis]:
    nodes = [notice.node for notice in case.evidence.all(ev.Notice)]
    if nodes and case.workload and not case.lives:
        yield Diagnosis(
            "no-doomed-pod",
            f"No pod of {case.workload.name} was on {listed(nodes)} at the notice.",
            "Put at least one there with --doomed-pods.",
        )


def container_down(case: Case) -> Iterator[Diagnosis]:
    for life in case.lives:
        for ending in life.endings:
            if ending.down_since is not None:
                yield Diagnosis(
                    "container-down",
                    f"{who(life, ending)} had exited {seconds(life.notice.t - ending.down_since)} before the notice, "
                    "and was not running again.",
                    "Find in its log why it exits. Only a running container can be seen to drain.",
                    pods=[life.name],
                    evidence=[(ending.down_since, f"{ending.name} exits")],
                )


def errors_before_notice(case: Case) -> Iterator[Diagnosis]:
    if errors := case.early_errors:
        yield Diagnosis(
            "errors-before-notice",
            f"{counted(len(errors), 'request')} failed before the notice ({errors_of(errors)}), so later losses "
            "cannot be put down to the reclaim.",
            "Lower the load, raise --timeout, or list the statuses that are normal with --expect-status.",
            evidence=[(errors[0].end, "the first error")],
        )


def no_traffic(case: Case) -> Iterator[Diagnosis]:
    if not case.lives:
        return
    sent, pods = case.traffic.requests.sent, [life.name for life in case.lives]
    first_stop = min(life.stop_at for life in case.lives)
    if not case.busy_pods:
        yield Diagnosis(
            "no-traffic",
            f"None of the {counted(sent, 'request')} reached {listed(pods)}." if sent else "No request was sent.",
            "Check that the Service selects the pod, and that it is ready; or raise the load."
            if sent
            else "Send load during the reclaim. For a worker, name its jobs with --job-accepted and --job-finished.",
            pods=pods,
        )
    elif (
        sent
        and not case.is_bare_process
        and case.traffic.last_outcome_at + _longest_pause_s(case) < first_stop < math.inf
    ):
        early_s = first_stop - case.traffic.last_outcome_at
        yield Diagnosis(
            "no-traffic",
            f"The load ended {seconds(early_s)} before any pod had to stop.",
            "Keep the load up until the reclaim is over.",
            evidence=[(case.traffic.last_outcome_at, "the last request ends")],
        )


def _longest_pause_s(case: Case) -> float:
    return LOAD_PAUSES_S + (1 / case.scenario.rate if case.scenario.rate else 0)


def unclear_jobs(case: Case) -> Iterator[Diagnosis]:
    jobs = case.jobs
    if not jobs or not case.lives:
        return
    if not any(jobs.accepted_by[life.name] for life in case.lives):
        summary, fix = "No reclaimed pod logged an accepted job.", "Check --job-accepted against the logs."
    elif not jobs.totals.finished:
        summary, fix = "No pod logged a finished job.", "Check --job-finished against the logs."
    elif jobs.ids_collide:
        summary = "Different pods accepted the same job ids before the notice, so one's job can pass for another's."
        fix = "Capture an id that is unique across pods."
    else:
        return
    yield Diagnosis("unclear-jobs", summary, fix)


RULES = (harness_trouble, evidence_gap, no_doomed_pod, container_down, errors_before_notice, no_traffic, unclear_jobs)

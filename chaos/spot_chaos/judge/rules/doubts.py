"""Why a drill proves nothing."""

import math
from collections.abc import Iterator

from spot_chaos._util.phrases import counted, listed
from spot_chaos.history import events as ev
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.rules.diagnosis import Diagnosis, errors_of, seconds, who

RUN_AGAIN = "This is not the service's fault. Run the drill again; `spot-chaos doctor` checks the machine."
LOAD_PAUSES_S = 2.0


def harness_trouble(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if troubles := drill.evidence.all(ev.Trouble):
        evidence = [(trouble.t, trouble.message.partition("\n")[0][:100]) for trouble in troubles[:3]]
        yield Diagnosis("harness-trouble", f"The drill broke down: {troubles[0].message}", RUN_AGAIN, evidence=evidence)
    elif failures := [attempt for attempt in drill.traffic.bad if attempt.error == "client"]:
        yield Diagnosis(
            "harness-trouble",
            f"The load generator itself failed {counted(len(failures), 'request')}.",
            "Raise the limit on open files, or lower the load; `spot-chaos doctor` checks the machine.",
            evidence=[(failures[0].end, "the load generator fails a request")],
        )


def evidence_gap(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if gaps := list(dict.fromkeys(_gaps(drill))):
        yield Diagnosis("evidence-gap", f"The evidence is incomplete: {listed(gaps)}.", RUN_AGAIN)
    containers = [container.name for container in drill.workload.containers] if drill.workload else []
    for pattern in (*drill.scenario.marker, *drill.scenario.failure_line):
        if containers and pattern.container not in (None, *containers):
            summary = f"A pattern names the container {pattern.container}, and the pod has no log of that name."
            yield Diagnosis("evidence-gap", summary, f"Name one of {', '.join(containers)}.")


def _gaps(drill: ObservedDrill) -> Iterator[str]:
    evidence = drill.evidence
    if not evidence.first(ev.Closed):
        yield "the history breaks off"
    yield from (f"{source} {flaw}" for source, flaw in evidence.flaws.items())
    if evidence.ledger.unpaired:
        yield f"{counted(evidence.ledger.unpaired, 'request')} without both a start and an outcome"
    if not evidence.deployed:
        yield "nothing was deployed"
    if not evidence.first(ev.Notice):
        yield "no notice was given"
    if drill.traffic.requests.sent and not drill.steady:
        yield "the warm-up never ended"
    for notice in evidence.all(ev.Notice):
        if not drill.is_bare_process and evidence.death_of(notice.node) == math.inf:
            yield f"{notice.node} was never killed"
    for pod in drill.reclaimed:
        for ending in pod.endings:
            source = ev.log_source(pod.name, ending.name)
            if not ending.log_whole and source not in evidence.flaws:
                yield f"{source} is missing"
            if ending.outcome == "unknown" and not ending.exit and ending.down_since is None:
                yield f"{ending.name} of {pod.name} was not seen to end"


def no_doomed_pod(drill: ObservedDrill) -> Iterator[Diagnosis]:
    nodes = [notice.node for notice in drill.evidence.all(ev.Notice)]
    if nodes and drill.workload and not drill.reclaimed:
        yield Diagnosis(
            "no-doomed-pod",
            f"No pod of {drill.workload.name} was on {listed(nodes)} at the notice.",
            "Put at least one there with --doomed-pods.",
        )


def container_down(drill: ObservedDrill) -> Iterator[Diagnosis]:
    for pod in drill.reclaimed:
        for ending in pod.endings:
            if ending.down_since is not None:
                yield Diagnosis(
                    "container-down",
                    f"{who(pod, ending)} had exited {seconds(pod.notice.t - ending.down_since)} before the notice, "
                    "and was not running again.",
                    "Find in its log why it exits. Only a running container can be seen to drain.",
                    pods=[pod.name],
                    evidence=[(ending.down_since, f"{ending.name} exits")],
                )


def errors_before_notice(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if errors := drill.early_errors:
        yield Diagnosis(
            "errors-before-notice",
            f"{counted(len(errors), 'request')} failed before the notice ({errors_of(errors)}), so later losses "
            "cannot be put down to the reclaim.",
            "Lower the load, raise --timeout, or list the statuses that are normal with --expect-status.",
            evidence=[(errors[0].end, "the first error")],
        )


def no_traffic(drill: ObservedDrill) -> Iterator[Diagnosis]:
    if not drill.reclaimed:
        return
    sent, pods = drill.traffic.requests.sent, [pod.name for pod in drill.reclaimed]
    first_stop = min(pod.stop_at for pod in drill.reclaimed)
    if not drill.busy_pods:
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
        and not drill.is_bare_process
        and drill.traffic.last_outcome_at + _longest_pause_s(drill) < first_stop < math.inf
    ):
        early_s = first_stop - drill.traffic.last_outcome_at
        yield Diagnosis(
            "no-traffic",
            f"The load ended {seconds(early_s)} before any pod had to stop.",
            "Keep the load up until the reclaim is over.",
            evidence=[(drill.traffic.last_outcome_at, "the last request ends")],
        )


def _longest_pause_s(drill: ObservedDrill) -> float:
    return LOAD_PAUSES_S + (1 / drill.scenario.rate if drill.scenario.rate else 0)


def unclear_jobs(drill: ObservedDrill) -> Iterator[Diagnosis]:
    jobs = drill.jobs
    if not jobs or not drill.reclaimed:
        return
    if not any(jobs.accepted_by[pod.name] for pod in drill.reclaimed):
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

"""The sentences that every report shares."""

from collections.abc import Iterator
from pathlib import Path

from spot_chaos._util.phrases import counted, listed
from spot_chaos._util.text import seconds
from spot_chaos.history.facts import BARE_PROCESS
from spot_chaos.judge.result import Finding, Node, Pod, Requests, Result

_UNPOLLED: dict[str | None, str] = {
    "karpenter": "Karpenter, imitated: it taints the node at the notice, and evicts a group of pods at a time",
    "node-shutdown": "the kubelet's node shutdown, imitated: a pod gets new traffic until it has ended",
}


def headline(result: Result) -> str:
    if result.verdict == "inconclusive":
        return "This drill proves nothing about the service"
    drained = sum(pod.outcome == "drained" for pod in result.pods)
    parts = [f"{drained} of {counted(len(result.pods), 'pod')} drained"]
    if result.requests.sent:
        parts.append(f"{result.requests.lost:,} of {counted(result.requests.sent, 'request')} lost")
    if result.jobs:
        parts.append(f"{result.jobs.lost:,} of {counted(result.jobs.accepted, 'job')} lost")
        if result.jobs.stall_s:
            parts.append(f"work stood still for {seconds(result.jobs.stall_s)}")
    if (margin := least_margin(result)) is not None and margin > 0 and result.verdict == "pass":
        parts.append("drain not exercised" if "drain" in result.not_checked else f"{seconds(margin)} to spare")
    if "marker" in result.not_checked and result.verdict == "pass":
        parts.append("no marker checked")
    return ", ".join(parts)


def setting(result: Result) -> str:
    """What was drilled, and under which terms."""
    scenario, parts = result.scenario, []
    if workload := result.workload:
        parts += [f"{workload.kind}/{workload.name}", f"grace {seconds(workload.grace_s)}"]
    if nodes := reclaimed_nodes(result):
        window = seconds(nodes[0].deadline_at - nodes[0].notice_at)
        parts.append("no notice" if scenario.no_notice else f"{scenario.cloud} window {window}")
        parts.append(f"{counted(len(nodes), 'node')} reclaimed")
    if scenario.report_only:
        parts.append("report only: the verdict fails nothing")
    return ", ".join(parts)


def reclaimed_nodes(result: Result) -> list[Node]:
    """The node and the eviction of a process that `measure` ran only stand in for the judge, and are not shown."""
    return [] if result.workload and result.workload.kind == BARE_PROCESS else result.nodes


def least_margin(result: Result) -> float | None:
    return min((pod.margin_s for pod in result.pods if pod.margin_s is not None), default=None)


def longest_shutdown(result: Result) -> float | None:
    return max((pod.shutdown_s for pod in result.pods if pod.shutdown_s is not None), default=None)


def worst_first(pods: list[Pod]) -> list[Pod]:
    return sorted(pods, key=lambda pod: (pod.outcome == "drained", -pod.lost, pod.margin_s or 0, pod.name))


def standing(finding: Finding) -> str:
    return "waived" if finding.waived else finding.severity


def manual_page(finding: Finding) -> str:
    return f"docs/faults.md#{finding.kind}"


def references(finding: Finding) -> str:
    parts = [listed(finding.pods)] if finding.pods else []
    if finding.requests:
        parts.append(f"explains {counted(finding.requests, 'lost request')}")
    if finding.place:
        parts.append(f"{finding.place.file.removeprefix(f'{Path.cwd()}/')}:{finding.place.line}")
    return "; ".join([*parts, f"see {manual_page(finding)}"])


def facts(result: Result) -> Iterator[tuple[str, str]]:
    """Labelled sentences on what happened."""
    if result.requests.sent:
        yield "Requests", _requests(result)
    if jobs := result.jobs:
        counts = f"{jobs.accepted:,} accepted, {jobs.finished:,} finished"
        waiting = f", {jobs.waiting:,} still waiting" if jobs.waiting else ""
        yield "Jobs", f"{counts}, {jobs.lost:,} lost{waiting}, {jobs.done_twice:,} done twice"
        if jobs.stall_s is not None:
            taken = counted(jobs.taken_over, "job")
            yield "Takeover", f"{taken} stood still for up to {seconds(jobs.stall_s)} before another pod took over"
    if control := result.control:
        rollout = f"{control.drained} of {counted(control.pods, 'pod')} drained and {_share(control.requests)}"
        yield "Control", f"in a rolling update {rollout}; in the reclaim {_share(result.requests)}"
    if result.recovery_s is not None or result.outage_s:
        whole = f"whole again {seconds(result.recovery_s)} after the first pod left; " * (result.recovery_s is not None)
        yield (
            "Recovery",
            whole + (f"no pod could serve for {seconds(result.outage_s)}" if result.outage_s else "no outage"),
        )
    if result.disruption in _UNPOLLED:
        yield "Handler", _UNPOLLED[result.disruption]
    elif reclaimed_nodes(result) and not result.scenario.no_notice:
        yield "Handler", _handler(result.nodes)
    if result.clouds:
        yield "Clouds", _clouds(result)
    if result.verdict == "pass" and result.not_checked:
        yield "Not checked", "\n".join(f"{name}: {why}" for name, why in result.why_not_checked.items())


def phase_totals(result: Result) -> str:
    total = sum(phase.seconds for phase in result.phases)
    overhead = sum(phase.seconds for phase in result.phases if phase.overhead)
    return f"{seconds(total)}, of which {seconds(overhead)} overhead"


def _requests(result: Result) -> str:
    requests, scenario = result.requests, result.scenario
    text = f"{requests.sent:,} sent, {requests.ok:,} ok, {requests.lost:,} lost"
    if requests.lost:
        text += f" ({requests.failed:,} failed, {requests.unanswered:,} unanswered)"
    if requests.resendable:
        text += f", {requests.resendable:,} resendable"
    if scenario.retries:
        text += f"; {requests.lost_first_attempt:,} lost before retries, {requests.lost:,} after"
    if scenario.allow_lost:
        text += f"; {scenario.allow_lost:,} may be lost"
    return text


def _share(requests: Requests) -> str:
    share = f" ({100 * requests.lost / requests.sent:.3g}%)" if requests.lost else ""
    retried = f", {requests.lost_first_attempt:,} before retries" if requests.lost_first_attempt > requests.lost else ""
    return f"{requests.lost:,} of {counted(requests.sent, 'request')} lost{share}{retried}"


def _handler(nodes: list[Node]) -> str:
    reads = [node.first_read_at - node.notice_at for node in nodes if node.first_read_at is not None]
    acts = [(node, node.acted_at) for node in nodes if node.acted_at is not None]
    reactions = [at - node.first_read_at for node, at in acts if node.first_read_at is not None]
    text = f"first read the notice after {_range(reads)}" if reads else "no read of the notice was seen"
    if reactions and min(reactions) >= 0:
        text += f", and acted {_range(reactions)} later"
    elif acts:
        text += (
            f"{', and' if reads else ';'} acted {_range([at - node.notice_at for node, at in acts])} after the notice"
        )
    elif reads:
        text += ", and never acted"
    for verb, done in [("read it", len(reads)), ("acted", len(acts))]:
        if 0 < done < len(nodes):
            text += f"; never {verb} on {counted(len(nodes) - done, 'node')}"
    return text


def _range(values: list[float]) -> str:
    return " to ".join(dict.fromkeys([seconds(min(values)), seconds(max(values))]))


def _clouds(result: Result) -> str:
    groups: dict[str, list[str]] = {"fits": [], "too slow for": []}
    for fit in result.clouds:
        groups["fits" if fit.fits else "too slow for"].append(f"{fit.cloud} ({seconds(fit.window_s)})")
    return "; ".join(f"{label} {', '.join(names)}" for label, names in groups.items() if names)

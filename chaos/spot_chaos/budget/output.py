"""A budget as JSON and as text."""

from collections.abc import Iterator, Sequence

import msgspec

from spot_chaos._util.phrases import counted
from spot_chaos._util.text import harmless
from spot_chaos.budget.checklist import checklist
from spot_chaos.budget.model import Budget, secs
from spot_chaos.budget.reading import BudgetReport
from spot_chaos.judge.result import Finding
from spot_chaos.manifests.reading import HOW_TO_GO_ON

FORMAT_VERSION = 1
MOST_WARNINGS = 20
_UNDER = {"karpenter": " under Karpenter", "node-shutdown": " in a node shutdown"}


def as_json(report: BudgetReport, findings: Sequence[Finding]) -> str:
    document = {
        "version": FORMAT_VERSION,
        "workloads": list(map(_workload, report.budgets)),
        "findings": findings,
        "warnings": report.warnings,
        "unread": [{"problem": problem, "could_matter": matters} for problem, matters in report.unread.items()],
    }
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def complaints(report: BudgetReport) -> Iterator[str]:
    yield from (f"warning: {warning}" for warning in report.warnings[:MOST_WARNINGS])
    if len(report.warnings) > MOST_WARNINGS:
        yield f"warning: and {len(report.warnings) - MOST_WARNINGS:,} more, which --json lists"
    for problem, matters in report.unread.items():
        yield f"not read{'' if matters else ', and of no bearing here'}: {problem}"
    if not report.is_complete:
        yield HOW_TO_GO_ON


def as_text(report: BudgetReport, findings: Sequence[Finding]) -> str:
    lines = [line for budget in report.budgets for line in _sheet(budget)]
    for finding in findings:
        place = f"  {finding.place.file}:{finding.place.line}" if finding.place else ""
        lines += [f"{finding.severity} {finding.kind}{place}", f"  {finding.summary}", f"  Fix: {finding.fix}", ""]
    lines.append(_conclusion(report, findings))
    return "\n".join(map(harmless, lines))


def _available_by_cloud(budget: Budget) -> dict[str, float]:
    return {name: budget.available_on(terms) for name, terms in budget.terms_by_cloud.items()}


def _where(budget: Budget) -> str:
    return budget.terms.cloud + _UNDER.get(budget.terms.disruption, "")


def _workload(budget: Budget) -> dict[str, object]:
    return {
        "kind": budget.workload.kind,
        "name": budget.workload.name,
        "namespace": budget.namespace,
        "container": budget.workload.main.name,
        "dependency": budget.is_dependency,
        "grace_s": budget.workload.grace_s,
        "prestop_s": budget.prestop_s if budget.prestop_known else None,
        "prestop_at_least_s": budget.prestop_s,
        "available_s": budget.available_s,
        "shutdown_s": budget.shutdown.seconds if budget.shutdown else None,
        "cloud": budget.terms.cloud,
        "disruption": budget.terms.disruption,
        "window_s": budget.terms.window_s,
        "eviction_delay_s": budget.stopped_after_s,
        "available_by_cloud": _available_by_cloud(budget),
        "checklist": checklist(budget) if budget.shutdown else [],
    }


def _sheet(budget: Budget) -> Iterator[str]:
    terms, known = budget.terms, budget.prestop_known
    yield f"{budget.label}, container {budget.workload.main.name}{' (a dependency)' * budget.is_dependency}"
    yield f"  Grace {secs(budget.workload.grace_s)}, preStop {'' if known else 'at least '}{secs(budget.prestop_s)}."
    yield (
        f"  On {_where(budget)} (window {secs(terms.window_s)}, "
        f"{'evicted' if terms.evicts else 'stopped'} after {secs(budget.stopped_after_s)}) "
        f"the process has {'' if known else 'at most '}{secs(budget.available_s)} from its stop signal."
    )
    others = {name: seconds for name, seconds in _available_by_cloud(budget).items() if name != terms.cloud}
    yield "  Elsewhere: " + ", ".join(
        f"{name} {secs(seconds)}{' (too short)' if budget.shutdown and budget.shutdown.seconds >= seconds else ''}"
        for name, seconds in others.items()
    )
    if budget.shutdown:
        yield ""
        yield from (f"  {item.status:<10}{item.name:<10} {item.text}" for item in checklist(budget))
    yield ""


def _conclusion(report: BudgetReport, findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    counts = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}"
    cloud = _where(report.budgets[0])
    if errors:
        return f"The budget cannot hold on {cloud}: {counts}."
    if not report.is_complete:
        return f"No verdict on {cloud}, since what was not read could matter. In the rest: {counts}."
    timed = [budget for budget in report.budgets if budget.shutdown]
    if not timed:
        return (
            f"Nothing rules the budget out on {cloud}: {counts}. Check it against a time with --shutdown or --from-run."
        )
    proviso = "" if all(budget.prestop_known for budget in timed) else ", if preStop is quick enough"
    return f"The budget holds on {cloud}{proviso}: {counts}."

"""A budget as JSON and as text."""

from collections.abc import Iterator, Sequence

import msgspec

from spot_chaos.cloud.catalog import CLOUDS
from spot_chaos.judge.budget_case import BudgetCase, secs
from spot_chaos.judge.budget_checklist import checklist
from spot_chaos.judge.result import Finding
from spot_chaos.phrases import counted
from spot_chaos.report.text import harmless

FORMAT_VERSION = 1


def as_json(cases: Sequence[BudgetCase], findings: Sequence[Finding]) -> str:
    document = {"version": FORMAT_VERSION, "workloads": list(map(_workload, cases)), "findings": findings}
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def as_text(cases: Sequence[BudgetCase], findings: Sequence[Finding]) -> str:
    lines = [line for case in cases for line in _sheet(case)]
    for finding in findings:
        place = f"  {finding.place.file}:{finding.place.line}" if finding.place else ""
        lines += [f"{finding.severity} {finding.kind}{place}", f"  {finding.summary}", f"  Fix: {finding.fix}", ""]
    lines.append(_conclusion(cases, findings))
    return "\n".join(map(harmless, lines))


def _available_by_cloud(case: BudgetCase) -> dict[str, float]:
    return {name: case.available_on(cloud) for name, cloud in (CLOUDS | {case.cloud.name: case.cloud}).items()}


def _workload(case: BudgetCase) -> dict[str, object]:
    return {
        "kind": case.workload.kind,
        "name": case.workload.name,
        "namespace": case.namespace,
        "container": case.workload.main.name,
        "dependency": case.is_dependency,
        "grace_s": case.workload.grace_s,
        "prestop_s": case.prestop_s if case.prestop_known else None,
        "prestop_at_least_s": case.prestop_s,
        "available_s": case.available_s,
        "shutdown_s": case.shutdown.seconds if case.shutdown else None,
        "cloud": case.cloud.name,
        "window_s": case.cloud.window_s,
        "eviction_delay_s": case.cloud.eviction_delay_s,
        "available_by_cloud": _available_by_cloud(case),
        "checklist": checklist(case) if case.shutdown else [],
    }


def _sheet(case: BudgetCase) -> Iterator[str]:
    cloud, known = case.cloud, case.prestop_known
    yield f"{case.label}, container {case.workload.main.name}{' (a dependency)' * case.is_dependency}"
    yield f"  Grace {secs(case.workload.grace_s)}, preStop {'' if known else 'at least '}{secs(case.prestop_s)}."
    yield (
        f"  On {cloud.name} (window {secs(cloud.window_s)}, evicted after {secs(cloud.eviction_delay_s)}) "
        f"the process has {'' if known else 'at most '}{secs(case.available_s)} from its stop signal."
    )
    others = {name: seconds for name, seconds in _available_by_cloud(case).items() if name != cloud.name}
    yield "  Elsewhere: " + ", ".join(
        f"{name} {secs(seconds)}{' (too short)' if case.shutdown and case.shutdown.seconds >= seconds else ''}"
        for name, seconds in others.items()
    )
    if case.shutdown:
        yield ""
        yield from (f"  {item.status:<10}{item.name:<10} {item.text}" for item in checklist(case))
    yield ""


def _conclusion(cases: Sequence[BudgetCase], findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    counts = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}"
    cloud = cases[0].cloud.name
    if errors:
        return f"The budget cannot hold on {cloud}: {counts}."
    timed = [case for case in cases if case.shutdown]
    if not timed:
        return (
            f"Nothing rules the budget out on {cloud}: {counts}. Check it against a time with --shutdown or --from-run."
        )
    proviso = "" if all(case.prestop_known for case in timed) else ", if preStop is quick enough"
    return f"The budget holds on {cloud}{proviso}: {counts}."

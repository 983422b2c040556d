"""The faults that manifests show. An error is certain; a warning is a risk that only a drill can settle."""

import re
from collections.abc import Iterator
from typing import Literal

from spot_chaos.facts import Place, Setting
from spot_chaos.judge.budget_case import BudgetCase, secs
from spot_chaos.judge.kinds import KINDS, Kind
from spot_chaos.judge.result import Finding

_NATIVE_SLEEP = "`preStop: {sleep: {seconds: 5}}`"


def check_budget(case: BudgetCase) -> list[Finding]:
    """Errors first, then causes before their effects."""
    findings = [finding for check in _CHECKS for finding in check(case)]
    return sorted(findings, key=lambda finding: (finding.severity != "error", KINDS.index(finding.kind)))


def _finding(
    case: BudgetCase, kind: Kind, at: Setting | Place | None, summary: str, fix: str, *, certain: bool = False
) -> Finding:
    # A database beside the service is not expected to run on spot nodes.
    severity: Literal["error", "warning"] = "error" if certain and not case.is_dependency else "warning"
    place = case.workload.places.get(at) if isinstance(at, str) else at
    return Finding(kind=kind, severity=severity, summary=f"{case.label}: {summary}.", fix=f"{fix}.", place=place)


def _grace_to_set(case: BudgetCase, drain_s: float) -> str:
    proposal = case.propose(drain_s)
    chain = f"preStop {secs(case.prestop_s)} + drain {secs(drain_s)}"
    if proposal.fits:
        return f"{chain} needs grace of {proposal.grace_s} s; you have {case.workload.grace_s:g}"
    return (
        f"No grace fits: {case.cloud.name} allows at most {proposal.grace_s} s, "
        f"so {chain} must be {secs(proposal.faster_by_s)} faster"
    )


def _grace_against_window(case: BudgetCase) -> Iterator[Finding]:
    cloud, grace = case.cloud, secs(case.workload.grace_s)
    fix = f"Set terminationGracePeriodSeconds to {case.longest_grace_s} or less, and end the drain within it"
    if case.shutdown and not case.shutdown.cut_short:
        fix = _grace_to_set(case, case.shutdown.seconds)
    if case.outlasts_window:
        summary = (
            f"grace of {grace} starts {secs(cloud.eviction_delay_s)} into a {secs(cloud.window_s)} window, "
            "so the node dies before it ends"
        )
        yield _finding(case, "window-overrun", "grace", summary, fix, certain=True)
    elif case.granted_s < case.workload.grace_s:
        summary = f"{cloud.name} grants only {secs(case.granted_s)} of the grace of {grace}"
        yield _finding(case, "window-overrun", "grace", summary, fix)


def _prestop_against_grace(case: BudgetCase) -> Iterator[Finding]:
    if case.workload.grace_s == 0:
        summary = "with grace of 0 s, preStop is skipped and the pod is gone at once"
        yield _finding(case, "grace-overrun", "grace", summary, "Remove the setting, or raise it", certain=True)
    elif case.prestop_s >= min(case.granted_s, case.cloud.window_s - case.cloud.eviction_delay_s) and case.prestop_s:
        kind: Kind = "grace-overrun" if case.prestop_s >= case.granted_s else "window-overrun"
        summary = (
            f"preStop takes {secs(case.prestop_s)}{'' if case.prestop_known else ' or more'} with grace of "
            f"{secs(case.granted_s)}, which leaves the process {secs(case.available_s)}"
        )
        fix = "Cut preStop to 3-5 s, since it comes out of the grace period; or raise grace, if the window has room"
        yield _finding(case, kind, "prestop", summary, fix, certain=True)


def _shutdown_against_budget(case: BudgetCase) -> Iterator[Finding]:
    if case.shutdown is None or not case.overruns:
        return
    drain_s, cloud = case.shutdown.seconds, case.cloud
    node_first = case.available_s >= round(cloud.window_s - cloud.eviction_delay_s - case.prestop_s, 6)
    summary = (
        f"the shutdown takes {'more than ' * case.shutdown.cut_short}{secs(drain_s)}, but "
        f"{'the node dies' if node_first else 'SIGKILL comes'} {secs(case.available_s)} after the stop signal"
    )
    fix = "Measure the whole drain with `spot-chaos tune`" if case.shutdown.cut_short else _grace_to_set(case, drain_s)
    yield _finding(case, "window-overrun" if node_first else "grace-overrun", "grace", summary, fix, certain=True)


def _own_wait(case: BudgetCase) -> Iterator[Finding]:
    if (wait := case.own_wait) is None:
        return
    if wait.seconds == 0:
        summary = f"{wait.name} turns the wait for open requests off"
        yield _finding(case, "no-drain", wait.place, summary, "Turn graceful shutdown on")
    elif wait.seconds >= case.available_s:
        summary = f"{wait.name} waits up to {secs(wait.seconds)}, but the process has {secs(case.available_s)}"
        fix = f"Shorten the wait, or make room for it: {_grace_to_set(case, wait.seconds)}"
        yield _finding(case, "grace-overrun", wait.place, summary, fix)
    elif case.shutdown and wait.seconds < case.shutdown.seconds:
        summary = f"{wait.name} waits {secs(wait.seconds)}, but the shutdown takes {secs(case.shutdown.seconds)}"
        yield _finding(
            case, "drain-gave-up", wait.place, summary, "Raise the wait to the measured time; then fail fast"
        )


def _prestop(case: BudgetCase) -> Iterator[Finding]:
    fix = f"Use the native action, which needs no program in the image: {_NATIVE_SLEEP}"
    if case.prestop_problem:
        yield _finding(case, "broken-prestop", "prestop", f"preStop fails: {case.prestop_problem}", fix, certain=True)
    elif case.workload.main.prestop == "exec" and case.prestop_s and re.search("distroless|chiseled", case.image):
        yield _finding(case, "broken-prestop", "prestop", "preStop runs `sleep`, which such an image lacks", fix)
    elif case.serves and case.prestop_known and case.prestop_s == 0:
        summary = "with no preStop sleep, the stop signal can come while new connections are still routed to the pod"
        yield _finding(case, "endpoint-race", "prestop", summary, f"Add {_NATIVE_SLEEP} under `lifecycle`")


def _disruption_budgets(case: BudgetCase) -> Iterator[Finding]:
    budgets = case.workload.disruption_budgets
    if case.cloud.pod_grace_s is not None or not case.workload.replicas:
        return  # such a cloud shuts the node down without evicting
    if len(budgets) > 1:
        summary = f"the disruption budgets {', '.join(one.name for one in budgets)} overlap, so every eviction fails"
        yield _finding(case, "eviction-blocked", "pdb", summary, "Keep one of them", certain=True)
    elif budgets and budgets[0].evictions_allowed == 0:
        summary = (
            f"the disruption budget {budgets[0].name} allows no eviction with replicas at {case.workload.replicas}"
        )
        fix = "Set `maxUnavailable: 1`, or run more replicas; otherwise the pod dies with its node"
        yield _finding(case, "eviction-blocked", "pdb", summary, fix, certain=True)


def _pod_shape(case: BudgetCase) -> Iterator[Finding]:
    if case.shell_stays:
        summary = "the command is a shell script with no `exec` or `trap`, so the stop signal may end at the shell"
        yield _finding(case, "signal-swallowed", "command", summary, "Start the service with `exec`")
    sidecars = [one for one in case.workload.containers if one.role == "sidecar" and one.prestop_s is not None]
    needed_s = case.prestop_s + (case.shutdown.seconds if case.shutdown else 0)
    if early := [one.name for one in sidecars if (one.prestop_s or 0) <= needed_s]:
        summary = f"the stop signal reaches {', '.join(early)} before {case.workload.main.name} has drained"
        fix = "Make it a native sidecar: move it to initContainers, with `restartPolicy: Always`"
        yield _finding(case, "sidecar-died-first", "sidecar", summary, fix)
    if case.serves and case.workload.replicas == 1:
        summary = "with one replica, nothing serves until its replacement is ready"
        yield _finding(case, "capacity-gap", "replicas", summary, "Run two or more, spread over nodes")


_CHECKS = (
    _grace_against_window,
    _prestop_against_grace,
    _shutdown_against_budget,
    _own_wait,
    _prestop,
    _disruption_budgets,
    _pod_shape,
)

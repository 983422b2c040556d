"""The faults that manifests show. An error is certain; a warning is a risk that only a drill can settle."""

import re
from collections.abc import Iterator
from typing import Literal

from spot_chaos.budget.model import Budget, secs
from spot_chaos.history.facts import Place, Setting
from spot_chaos.judge.kinds import KINDS, Kind
from spot_chaos.judge.result import Finding

_NATIVE_SLEEP = "`preStop: {sleep: {seconds: 5}}`"


def check_budget(budget: Budget) -> list[Finding]:
    """Errors first, then causes before their effects."""
    findings = [finding for check in _CHECKS for finding in check(budget)]
    return sorted(findings, key=lambda finding: (finding.severity != "error", KINDS.index(finding.kind)))


def _finding(
    budget: Budget, kind: Kind, at: Setting | Place | None, summary: str, fix: str, *, certain: bool = False
) -> Finding:
    # A database beside the service is not expected to run on spot nodes.
    severity: Literal["error", "warning"] = "error" if certain and not budget.is_dependency else "warning"
    place = budget.workload.places.get(at) if isinstance(at, str) else at
    return Finding(kind=kind, severity=severity, summary=f"{budget.label}: {summary}.", fix=f"{fix}.", place=place)


def _grace_to_set(budget: Budget, drain_s: float) -> str:
    proposal = budget.propose(drain_s)
    chain = f"preStop {secs(budget.prestop_s)} + drain {secs(drain_s)}"
    if proposal.fits:
        return f"{chain} needs grace of {proposal.grace_s} s; you have {budget.workload.grace_s:g}"
    return (
        f"No grace fits: {budget.cloud.name} allows at most {proposal.grace_s} s, "
        f"so {chain} must be {secs(proposal.faster_by_s)} faster"
    )


def _grace_against_window(budget: Budget) -> Iterator[Finding]:
    cloud, grace = budget.cloud, secs(budget.workload.grace_s)
    fix = f"Set terminationGracePeriodSeconds to {budget.longest_grace_s} or less, and end the drain within it"
    if budget.shutdown and not budget.shutdown.cut_short:
        fix = _grace_to_set(budget, budget.shutdown.seconds)
    if budget.outlasts_window:
        summary = (
            f"grace of {grace} starts {secs(cloud.eviction_delay_s)} into a {secs(cloud.window_s)} window, "
            "so the node dies before it ends"
        )
        yield _finding(budget, "window-overrun", "grace", summary, fix, certain=True)
    elif budget.granted_s < budget.workload.grace_s:
        summary = f"{cloud.name} grants only {secs(budget.granted_s)} of the grace of {grace}"
        yield _finding(budget, "window-overrun", "grace", summary, fix)


def _prestop_against_grace(budget: Budget) -> Iterator[Finding]:
    if budget.workload.grace_s == 0:
        summary = "with grace of 0 s, preStop is skipped and the pod is gone at once"
        yield _finding(budget, "grace-overrun", "grace", summary, "Remove the setting, or raise it", certain=True)
    elif (
        budget.prestop_s >= min(budget.granted_s, budget.cloud.window_s - budget.cloud.eviction_delay_s)
        and budget.prestop_s
    ):
        kind: Kind = "grace-overrun" if budget.prestop_s >= budget.granted_s else "window-overrun"
        summary = (
            f"preStop takes {secs(budget.prestop_s)}{'' if budget.prestop_known else ' or more'} with grace of "
            f"{secs(budget.granted_s)}, which leaves the process {secs(budget.available_s)}"
        )
        fix = "Cut preStop to 3-5 s, since it comes out of the grace period; or raise grace, if the window has room"
        yield _finding(budget, kind, "prestop", summary, fix, certain=True)


def _shutdown_against_budget(budget: Budget) -> Iterator[Finding]:
    if budget.shutdown is None or not budget.overruns:
        return
    drain_s, cloud = budget.shutdown.seconds, budget.cloud
    node_first = budget.available_s >= round(cloud.window_s - cloud.eviction_delay_s - budget.prestop_s, 6)
    summary = (
        f"the shutdown takes {'more than ' * budget.shutdown.cut_short}{secs(drain_s)}, but "
        f"{'the node dies' if node_first else 'SIGKILL comes'} {secs(budget.available_s)} after the stop signal"
    )
    fix = (
        "Measure the whole drain with `spot-chaos tune`"
        if budget.shutdown.cut_short
        else _grace_to_set(budget, drain_s)
    )
    yield _finding(budget, "window-overrun" if node_first else "grace-overrun", "grace", summary, fix, certain=True)


def _own_wait(budget: Budget) -> Iterator[Finding]:
    if (wait := budget.own_wait) is None:
        return
    if wait.seconds == 0:
        summary = f"{wait.name} turns the wait for open requests off"
        yield _finding(budget, "no-drain", wait.place, summary, "Turn graceful shutdown on")
    elif wait.seconds >= budget.available_s:
        summary = f"{wait.name} waits up to {secs(wait.seconds)}, but the process has {secs(budget.available_s)}"
        fix = f"Shorten the wait, or make room for it: {_grace_to_set(budget, wait.seconds)}"
        yield _finding(budget, "grace-overrun", wait.place, summary, fix)
    elif budget.shutdown and wait.seconds < budget.shutdown.seconds:
        summary = f"{wait.name} waits {secs(wait.seconds)}, but the shutdown takes {secs(budget.shutdown.seconds)}"
        yield _finding(
            budget, "drain-gave-up", wait.place, summary, "Raise the wait to the measured time; then fail fast"
        )


def _prestop(budget: Budget) -> Iterator[Finding]:
    fix = f"Use the native action, which needs no program in the image: {_NATIVE_SLEEP}"
    if budget.prestop_problem:
        yield _finding(
            budget, "broken-prestop", "prestop", f"preStop fails: {budget.prestop_problem}", fix, certain=True
        )
    elif budget.workload.main.prestop == "exec" and budget.prestop_s and re.search("distroless|chiseled", budget.image):
        yield _finding(budget, "broken-prestop", "prestop", "preStop runs `sleep`, which such an image lacks", fix)
    elif budget.serves and budget.prestop_known and budget.prestop_s == 0:
        summary = "with no preStop sleep, the stop signal can come while new connections are still routed to the pod"
        yield _finding(budget, "endpoint-race", "prestop", summary, f"Add {_NATIVE_SLEEP} under `lifecycle`")


def _disruption_budgets(budget: Budget) -> Iterator[Finding]:
    budgets = budget.workload.disruption_budgets
    if budget.cloud.pod_grace_s is not None or not budget.workload.replicas:
        return  # such a cloud shuts the node down without evicting
    if len(budgets) > 1:
        summary = f"the disruption budgets {', '.join(one.name for one in budgets)} overlap, so every eviction fails"
        yield _finding(budget, "eviction-blocked", "pdb", summary, "Keep one of them", certain=True)
    elif budgets and budgets[0].evictions_allowed == 0:
        summary = (
            f"the disruption budget {budgets[0].name} allows no eviction with replicas at {budget.workload.replicas}"
        )
        fix = "Set `maxUnavailable: 1`, or run more replicas; otherwise the pod dies with its node"
        yield _finding(budget, "eviction-blocked", "pdb", summary, fix, certain=True)


def _pod_shape(budget: Budget) -> Iterator[Finding]:
    if budget.shell_stays:
        summary = "the command is a shell script with no `exec` or `trap`, so the stop signal may end at the shell"
        yield _finding(budget, "signal-swallowed", "command", summary, "Start the service with `exec`")
    sidecars = [one for one in budget.workload.containers if one.role == "sidecar" and one.prestop_s is not None]
    needed_s = budget.prestop_s + (budget.shutdown.seconds if budget.shutdown else 0)
    if early := [one.name for one in sidecars if (one.prestop_s or 0) <= needed_s]:
        summary = f"the stop signal reaches {', '.join(early)} before {budget.workload.main.name} has drained"
        fix = "Make it a native sidecar: move it to initContainers, with `restartPolicy: Always`"
        yield _finding(budget, "sidecar-died-first", "sidecar", summary, fix)
    if budget.serves and budget.workload.replicas == 1:
        summary = "with one replica, nothing serves until its replacement is ready"
        yield _finding(budget, "capacity-gap", "replicas", summary, "Run two or more, spread over nodes")


_CHECKS = (
    _grace_against_window,
    _prestop_against_grace,
    _shutdown_against_budget,
    _own_wait,
    _prestop,
    _disruption_budgets,
    _pod_shape,
)

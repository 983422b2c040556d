"""The faults that manifests show. An error is certain; a warning is a risk that only a drill can settle."""

import math
import re
from collections.abc import Iterator
from typing import Literal

from spot_chaos.budget.model import Budget, secs
from spot_chaos.history.facts import Place, Setting
from spot_chaos.judge.kinds import KINDS, Kind
from spot_chaos.judge.result import Finding
from spot_chaos.scenario.clouds import NODE_SHUTDOWN_GRACE_S

_NATIVE_SLEEP = "`preStop: {sleep: {seconds: 5}}`"
_SLEEP_IS_WASTED = "in a node shutdown a sleep moves no routing, and only spends grace"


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
        f"No grace fits: {budget.terms.limited_by} allows at most {proposal.grace_s} s, "
        f"so {chain} must be {secs(proposal.faster_by_s)} faster"
    )


def _grace_against_window(budget: Budget) -> Iterator[Finding]:
    terms, grace = budget.terms, secs(budget.workload.grace_s)
    fix = f"Set terminationGracePeriodSeconds to {budget.longest_grace_s} or less, and end the drain within it"
    if budget.shutdown and not budget.shutdown.cut_short:
        fix = _grace_to_set(budget, budget.shutdown.seconds)
    if budget.outlasts_window:
        summary = (
            f"grace of {grace} starts {secs(terms.eviction_delay_s)} into a {secs(terms.window_s)} window, "
            "so the node dies before it ends"
        )
        yield _finding(budget, "window-overrun", "grace", summary, fix, certain=True)
    elif budget.granted_s < budget.workload.grace_s:
        summary = f"{terms.limited_by} grants only {secs(budget.granted_s)} of the grace of {grace}"
        yield _finding(budget, "window-overrun", "grace", summary, fix)


def _prestop_against_grace(budget: Budget) -> Iterator[Finding]:
    if budget.workload.grace_s == 0:
        summary = "with grace of 0 s, preStop is skipped and the pod is gone at once"
        yield _finding(budget, "grace-overrun", "grace", summary, "Remove the setting, or raise it", certain=True)
    elif (
        budget.prestop_s >= min(budget.granted_s, budget.terms.window_s - budget.terms.eviction_delay_s)
        and budget.prestop_s
    ):
        kind: Kind = "grace-overrun" if budget.prestop_s >= budget.granted_s else "window-overrun"
        summary = (
            f"preStop takes {secs(budget.prestop_s)}{'' if budget.prestop_known else ' or more'} with grace of "
            f"{secs(budget.granted_s)}, which leaves the process {secs(budget.available_s)}"
        )
        fix = "Cut preStop to 3-5 s, since it comes out of the grace period; or raise grace, if the window has room"
        if budget.terms.is_node_shutdown:
            fix = f"Take the sleep out of preStop: {_SLEEP_IS_WASTED}"
        yield _finding(budget, kind, "prestop", summary, fix, certain=True)


def _shutdown_against_budget(budget: Budget) -> Iterator[Finding]:
    if budget.shutdown is None or not budget.overruns:
        return
    drain_s, terms = budget.shutdown.seconds, budget.terms
    node_first = budget.available_s >= round(terms.window_s - terms.eviction_delay_s - budget.prestop_s, 6)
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
    if budget.terms.is_node_shutdown:
        fix = f"Mend the hook, or remove it if it only sleeps: {_SLEEP_IS_WASTED}"
    if budget.prestop_problem:
        yield _finding(
            budget, "broken-prestop", "prestop", f"preStop fails: {budget.prestop_problem}", fix, certain=True
        )
    elif budget.workload.main.prestop == "exec" and budget.prestop_s and re.search("distroless|chiseled", budget.image):
        yield _finding(budget, "broken-prestop", "prestop", "preStop runs `sleep`, which such an image lacks", fix)
    elif budget.serves and budget.prestop_known and budget.prestop_s == 0 and not budget.terms.is_node_shutdown:
        summary = "with no preStop sleep, the stop signal can come while new connections are still routed to the pod"
        yield _finding(budget, "endpoint-race", "prestop", summary, f"Add {_NATIVE_SLEEP} under `lifecycle`")


def _holds(budget: Budget) -> Iterator[Finding]:
    terms = budget.terms
    period = f"the NodePool's terminationGracePeriod of {secs(terms.node_grace_s)}"
    for hold in budget.holds_under(terms):
        overruled = hold.yields_to_node_pool and terms.overrules_in_time
        if hold.passes:
            then = ""
        elif overruled:
            then = f"; {period} has it deleted after {secs(budget.stopped_after_s)}"
        elif hold.yields_to_node_pool and math.isfinite(terms.node_grace_s):
            then = f"; {period} does not end within the {secs(terms.window_s)} window"
        else:
            then = "; the pod dies with its node"
        certain = not (hold.passes or overruled)
        yield _finding(budget, "eviction-blocked", hold.place, hold.reason + then, hold.fix, certain=certain)


def _node_shutdown(budget: Budget) -> Iterator[Finding]:
    terms = budget.terms
    if not terms.is_node_shutdown:
        return
    if budget.serves:
        summary = "in a node shutdown a pod gets new connections until it has ended, even once it no longer listens"
        if budget.prestop_s:
            summary += f"; the {secs(budget.prestop_s)} of preStop move no routing"
        fix = (
            "Have clients retry for longer than the shutdown takes. Or run a handler that deletes the pod at the "
            "notice, with a preStop sleep, and give --disruption drain"
        )
        yield _finding(budget, "ready-while-stopping", "workload", summary, fix)
    latest_s = terms.eviction_delay_s + NODE_SHUTDOWN_GRACE_S
    if budget.is_critical and latest_s + budget.granted_s >= terms.window_s:
        summary = (
            f"a critical pod is stopped after the others, up to {secs(latest_s)} into the {secs(terms.window_s)} "
            "window, so the node can die before its grace ends"
        )
        yield _finding(budget, "window-overrun", "grace", summary, "Use a priority class of your own")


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
    _holds,
    _node_shutdown,
    _pod_shape,
)

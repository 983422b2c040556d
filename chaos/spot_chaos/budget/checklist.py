"""The checklist for running on spot nodes, filled in with one workload's numbers."""

from typing import Literal

from msgspec import Struct

from spot_chaos.budget.model import Budget, secs
from spot_chaos.scenario.grace import LEAST_MARGIN_S

Status = Literal["ok", "warning", "error", "unchecked"]

SHORTEST_PRESTOP_S, LONGEST_PRESTOP_S = 3, 5


class Item(Struct, frozen=True):
    """One line of the checklist."""

    name: str
    status: Status
    text: str


def checklist(budget: Budget) -> list[Item]:
    return [Item(name, *check(budget)) for name, check in _ITEMS.items()]


def _measured(budget: Budget) -> tuple[Status, str]:
    if budget.shutdown is None:
        return "unchecked", "Time the shutdown under load with `spot-chaos measure`, and give it with --shutdown."
    if budget.shutdown.cut_short:
        return "error", f"The drain was cut short after {secs(budget.shutdown.seconds)}, so its time is not known."
    return "ok", f"The shutdown takes {secs(budget.shutdown.seconds)}."


def _deadline(budget: Budget) -> tuple[Status, str]:
    available = secs(budget.available_s)
    if budget.shutdown is None:
        return "unchecked", f"Give the hook one deadline, so that it ends with its cleanup within {available}."
    spare_s = budget.available_s - budget.shutdown.seconds
    if budget.overruns:
        return "error", f"The process has only {available}. Give the hook one deadline, and end it within that."
    if not budget.prestop_known:
        return "warning", f"At most {secs(spare_s)} of {available} are spare: preStop's own time comes out of that."
    return "ok" if spare_s >= LEAST_MARGIN_S else "warning", f"{secs(spare_s)} of {available} are spare."


def _fail_fast(budget: Budget) -> tuple[Status, str]:
    text = f"Before {secs(budget.available_s)} have passed, answer the requests still open with 503. A drill shows it."
    return "unchecked", text


def _grace(budget: Budget) -> tuple[Status, str]:
    grace = secs(budget.workload.grace_s)
    if budget.outlasts_window:
        return "error", f"Grace of {grace} outlasts the window, which allows {budget.longest_grace_s} s."
    if budget.shutdown is None or budget.shutdown.cut_short:
        return (
            "unchecked",
            f"Grace of {grace} is within the window. It must also cover preStop, the drain and a margin.",
        )
    proposal = budget.propose(budget.shutdown.seconds)
    status: Status = "error" if budget.overruns else "warning"
    if not proposal.fits:
        return status, f"No grace leaves a margin: the shutdown must be {secs(proposal.faster_by_s)} faster."
    if budget.granted_s < proposal.grace_s:
        return status, f"Raise grace from {grace} to {proposal.grace_s} s, for a margin of {secs(proposal.margin_s)}."
    return "ok", f"Grace of {grace} covers preStop, the drain and a margin, and is within the window."


def _prestop(budget: Budget) -> tuple[Status, str]:
    usual = f"{SHORTEST_PRESTOP_S}-{LONGEST_PRESTOP_S} s"
    if budget.prestop_problem:
        return "error", f"preStop fails: {budget.prestop_problem}."
    if budget.terms.is_node_shutdown:
        status: Status = "unchecked" if not budget.prestop_known else "warning" if budget.prestop_s else "ok"
        takes = secs(budget.prestop_s) + ("" if budget.prestop_known else " or more")
        return status, f"preStop takes {takes}. In a node shutdown a sleep moves no routing, and only spends grace."
    if not budget.prestop_known:
        return "unchecked", f"preStop takes {secs(budget.prestop_s)} or more; only running it tells. Aim at {usual}."
    if budget.prestop_s > LONGEST_PRESTOP_S:
        return (
            "warning",
            f"preStop takes {secs(budget.prestop_s)} out of the grace. Over {usual} suits only slow routing.",
        )
    if budget.prestop_s < SHORTEST_PRESTOP_S and budget.serves:
        return "warning", f"preStop takes {secs(budget.prestop_s)}. Sleep for {usual}, while routing moves."
    return "ok", f"preStop takes {secs(budget.prestop_s)}. Only new connections move meanwhile: close the others."


def _notice(budget: Budget) -> tuple[Status, str]:
    text = f"Collect the notice on each node and alert on it: `spot-chaos watch --cloud {budget.terms.cloud}`."
    if budget.terms.disruption == "karpenter":
        text += " Karpenter acts on it only with interruption handling, which on aws is off by default."
    return "unchecked", text


def _retries(budget: Budget) -> tuple[Status, str]:
    if budget.shutdown and budget.shutdown.retries:
        return "ok", f"The stored run sent the clients' retries, up to {budget.shutdown.retries} for a request."
    why = "Failing fast helps only clients that retry"
    if budget.terms.is_node_shutdown and budget.serves:
        why = "Only retries save the connections that reach a pod as it stops"
    return "unchecked", f"{why}. Declare the clients' own to a drill with --retries."


_ITEMS = {
    "measured": _measured,
    "deadline": _deadline,
    "fail-fast": _fail_fast,
    "grace": _grace,
    "prestop": _prestop,
    "notice": _notice,
    "retries": _retries,
}

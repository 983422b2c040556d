"""The checklist for running on spot nodes, filled in with one workload's numbers."""

from typing import Literal

from msgspec import Struct

from spot_chaos.judge.budget import LEAST_MARGIN_S
from spot_chaos.judge.budget_case import BudgetCase, secs

Status = Literal["ok", "warning", "error", "unchecked"]

SHORTEST_PRESTOP_S, LONGEST_PRESTOP_S = 3, 5


class Item(Struct, frozen=True):
    name: str
    status: Status
    text: str


def checklist(case: BudgetCase) -> list[Item]:
    return [Item(name, *check(case)) for name, check in _ITEMS.items()]


def _measured(case: BudgetCase) -> tuple[Status, str]:
    if case.shutdown is None:
        return "unchecked", "Time the shutdown under load with `spot-chaos measure`, and give it with --shutdown."
    if case.shutdown.cut_short:
        return "error", f"The drain was cut short after {secs(case.shutdown.seconds)}, so its time is not known."
    return "ok", f"The shutdown takes {secs(case.shutdown.seconds)}."


def _deadline(case: BudgetCase) -> tuple[Status, str]:
    available = secs(case.available_s)
    if case.shutdown is None:
        return "unchecked", f"Give the hook one deadline, so that it ends with its cleanup within {available}."
    spare_s = case.available_s - case.shutdown.seconds
    if case.overruns:
        return "error", f"The process has only {available}. Give the hook one deadline, and end it within that."
    if not case.prestop_known:
        return "warning", f"At most {secs(spare_s)} of {available} are spare: preStop's own time comes out of that."
    return "ok" if spare_s >= LEAST_MARGIN_S else "warning", f"{secs(spare_s)} of {available} are spare."


def _fail_fast(case: BudgetCase) -> tuple[Status, str]:
    text = f"Before {secs(case.available_s)} have passed, answer the requests still open with 503. A drill shows it."
    return "unchecked", text


def _grace(case: BudgetCase) -> tuple[Status, str]:
    grace = secs(case.workload.grace_s)
    if case.outlasts_window:
        return "error", f"Grace of {grace} outlasts the window, which allows {case.longest_grace_s} s."
    if case.shutdown is None or case.shutdown.cut_short:
        return (
            "unchecked",
            f"Grace of {grace} is within the window. It must also cover preStop, the drain and a margin.",
        )
    proposal = case.propose(case.shutdown.seconds)
    status: Status = "error" if case.overruns else "warning"
    if not proposal.fits:
        return status, f"No grace leaves a margin: the shutdown must be {secs(proposal.faster_by_s)} faster."
    if case.granted_s < proposal.grace_s:
        return status, f"Raise grace from {grace} to {proposal.grace_s} s, for a margin of {secs(proposal.margin_s)}."
    return "ok", f"Grace of {grace} covers preStop, the drain and a margin, and is within the window."


def _prestop(case: BudgetCase) -> tuple[Status, str]:
    usual = f"{SHORTEST_PRESTOP_S}-{LONGEST_PRESTOP_S} s"
    if case.prestop_problem:
        return "error", f"preStop fails: {case.prestop_problem}."
    if not case.prestop_known:
        return "unchecked", f"preStop takes {secs(case.prestop_s)} or more; only running it tells. Aim at {usual}."
    if case.prestop_s > LONGEST_PRESTOP_S:
        return (
            "warning",
            f"preStop takes {secs(case.prestop_s)} out of the grace. Over {usual} suits only slow routing.",
        )
    if case.prestop_s < SHORTEST_PRESTOP_S and case.serves:
        return "warning", f"preStop takes {secs(case.prestop_s)}. Sleep for {usual}, while routing moves."
    return "ok", f"preStop takes {secs(case.prestop_s)}. Only new connections move meanwhile: close the others."


def _notice(case: BudgetCase) -> tuple[Status, str]:
    return (
        "unchecked",
        f"Collect the notice on each node and alert on it: `spot-chaos watch --cloud {case.cloud.name}`.",
    )


def _retries(case: BudgetCase) -> tuple[Status, str]:
    if case.shutdown and case.shutdown.retries:
        return "ok", f"The stored run sent the clients' retries, up to {case.shutdown.retries} for a request."
    return "unchecked", "Failing fast helps only clients that retry. Declare theirs to a drill with --retries."


_ITEMS = {
    "measured": _measured,
    "deadline": _deadline,
    "fail-fast": _fail_fast,
    "grace": _grace,
    "prestop": _prestop,
    "notice": _notice,
    "retries": _retries,
}

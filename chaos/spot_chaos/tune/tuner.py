"""Finding the grace period and the preStop sleep that a service needs, and proving them on a copy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from spot_chaos.drill.plan import Plan
from spot_chaos.judge.result import Result
from spot_chaos.manifests.patch import apply_proposal, proposal_patch
from spot_chaos.manifests.terms import terms_of
from spot_chaos.scenario.clouds import CLOUDS
from spot_chaos.scenario.grace import Proposal, propose
from spot_chaos.scenario.model import Scenario

RunDrill = Callable[[str, Plan], Result]

_LEAST_ROOM_S = 120
_LEAST_SLEEP_S = 3
_MENDED_BY_A_SLEEP = {"endpoint-race", "broken-prestop"}
_MENDED_BY_NO_SETTING = {"eviction-blocked", "ready-while-stopping"}


@dataclass(frozen=True)
class Tuning:
    """`last` is the proof where there is a patch, and otherwise the measurement that ended the search."""

    last: Result
    advice: str
    patch: dict[str, Any] | None = None


class Tuner:
    """Measures a shutdown, proposes grace and preStop, and drills the proposal."""

    def __init__(self, scenario: Scenario, *, runs: int) -> None:
        self._scenario, self._runs = scenario.changed({"report_only": False}), runs
        self._original = Plan.of(scenario)
        stopped_as = scenario if scenario.handler == "builtin" else scenario.changed({"disruption": "drain"})
        self._terms = terms_of(stopped_as, self._original.manifests)
        self._room_s = max(2 * self._terms.window_s, _LEAST_ROOM_S)
        self._sleep_s = max(_LEAST_SLEEP_S, math.ceil(scenario.routing_lag) + 2)

    def tune(self, drill: RunDrill) -> Tuning:
        main = self._original.workload.main
        too_short = main.prestop in (None, "sleep") and (main.prestop_s or 0) < self._scenario.routing_lag + 1
        sleep_s = self._sleep_s if too_short and self._original.target.target_port else None
        results = self._measure(drill, "measure", sleep_s)
        if sleep_s is None and self._needs_a_new_sleep(results):
            sleep_s = self._sleep_s
            results = self._measure(drill, "measure-with-sleep", sleep_s)
        if results[-1].verdict != "pass":
            advice = f"Even with {self._room_s:g} s of grace the drill does not pass, so no grace or preStop mends it."
            return Tuning(results[-1], "The measurement proves nothing." if results[-1].verdict != "fail" else advice)

        if any("drain" in result.not_checked for result in results):
            return Tuning(results[-1], "The drain had no open work to wait for, so it gives no advice on grace.")
        prestop_s, drain_s = _worst(results)
        measured = f"preStop took {prestop_s:.1f} s and the drain {drain_s:.1f} s"
        if self._terms.is_node_shutdown:
            sleep_s, prestop_s = self._prestop_in_a_node_shutdown(prestop_s, drain_s, replaced=sleep_s is not None)
            measured = f"The drain took {drain_s:.1f} s, and a preStop sleep moves no routing in a node shutdown"
        proposal = self._propose(prestop_s, drain_s)
        if not proposal.fits:
            return Tuning(
                results[-1],
                f"{measured}. No setting fits: {self._terms.limited_by} leaves {proposal.grace_s} s of the "
                f"{self._terms.window_s:g} s window, so the drain must be {proposal.faster_by_s:.1f} s faster.",
            )
        proof = drill("proof", _proposed(self._scenario, proposal.grace_s, sleep_s))
        settings = f"grace {proposal.grace_s} s" + ("" if sleep_s is None else f" and a preStop sleep of {sleep_s} s")
        if proof.verdict != "pass":
            advice = f"{measured}, but a drill with {settings} did not pass."
            if (cause := proof.findings[0].kind) in _MENDED_BY_NO_SETTING:
                advice += f" No grace or preStop mends {cause}: follow its fix, and tune again."
            return Tuning(proof, advice)
        patch = proposal_patch(self._original.target, grace_s=proposal.grace_s, prestop_s=sleep_s)
        return Tuning(proof, f"{measured}. A drill with {settings} passed.", patch)

    def _measure(self, drill: RunDrill, name: str, sleep_s: int | None) -> list[Result]:
        """With so much time that no kill hides how long the drain takes. Stops at a drill that does not pass.

        Only a handler's drain grants any grace in full, so it stands in for the other disruptions.
        """
        cloud = "generic" if CLOUDS[self._scenario.cloud].pod_grace_s else self._scenario.cloud
        delay_s = self._terms.eviction_delay_s
        roomy = {"cloud": cloud, "window": self._room_s + delay_s + 10, "eviction_delay": delay_s}
        scenario = self._scenario.changed({**roomy, "disruption": "drain", "full_window": False})
        results: list[Result] = []
        while len(results) < self._runs and all(result.verdict == "pass" for result in results):
            plan = _proposed(scenario, self._room_s, sleep_s)
            if self._terms.overrules_in_time or not self._terms.evicts:
                plan = _without_disruption_budgets(plan)
            results.append(drill(f"{name}-{len(results) + 1}", plan))
        return results

    def _needs_a_new_sleep(self, results: list[Result]) -> bool:
        if any(finding.kind in _MENDED_BY_A_SLEEP for finding in results[-1].findings):
            return True
        if results[-1].verdict != "pass" or self._original.workload.main.prestop != "sleep":
            return False
        prestop_s, drain_s = _worst(results)
        return prestop_s > self._sleep_s + 1 and not self._propose(prestop_s, drain_s).fits

    def _prestop_in_a_node_shutdown(
        self, measured_s: float, drain_s: float, *, replaced: bool
    ) -> tuple[int | None, float]:
        """The sleep to set, if any, and preStop's time then. The user's own hook stays, unless it is in the way."""
        main = self._original.workload.main
        if main.prestop not in (None, "sleep"):
            return (0, 0.0) if replaced else (None, measured_s)
        own_s = main.prestop_s or 0.0
        return (0, 0.0) if own_s and not self._propose(own_s, drain_s).fits else (None, own_s)

    def _propose(self, prestop_s: float, drain_s: float) -> Proposal:
        return propose(prestop_s, drain_s, *self._terms.limits)


def _proposed(scenario: Scenario, grace_s: float, sleep_s: int | None) -> Plan:
    return Plan.of(scenario, partial(apply_proposal, grace_s=grace_s, prestop_s=sleep_s))


def _without_disruption_budgets(plan: Plan) -> Plan:
    budgets = [each for each in plan.manifests if each.is_a("PodDisruptionBudget")]
    notes = [f"{each} was left out of this measurement, since the real disruption overrules it" for each in budgets]
    kept = [each for each in plan.manifests if each not in budgets]
    return replace(plan, manifests=kept, warnings=plan.warnings + notes)


def _worst(results: list[Result]) -> tuple[float, float]:
    pods = [pod for result in results for pod in result.pods]
    return max(pod.stages.prestop_s or 0.0 for pod in pods), max(pod.shutdown_s or 0.0 for pod in pods)

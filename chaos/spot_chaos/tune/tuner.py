"""Finding the grace period and the preStop sleep that a service needs, and proving them on a copy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from spot_chaos.drill.plan import Plan
from spot_chaos.judge.result import Result
from spot_chaos.manifests.patch import apply_proposal, proposal_patch
from spot_chaos.scenario.clouds import CLOUDS, timing
from spot_chaos.scenario.grace import Proposal, propose
from spot_chaos.scenario.model import Scenario

RunDrill = Callable[[str, Plan], Result]

_LEAST_ROOM_S = 120
_LEAST_SLEEP_S = 3
_MENDED_BY_A_SLEEP = {"endpoint-race", "broken-prestop"}


@dataclass(frozen=True)
class Tuning:
    """`last` is the proof where there is a patch, and otherwise the measurement that ended the search."""

    last: Result
    advice: str
    patch: dict[str, Any] | None = None


class Tuner:
    def __init__(self, scenario: Scenario, *, runs: int) -> None:
        self._scenario, self._runs = scenario.changed({"report_only": False}), runs
        self._original = Plan.of(scenario)
        self._window_s, self._delay_s = timing(scenario)
        self._room_s = max(2 * self._window_s, _LEAST_ROOM_S)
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
        proposal = self._propose(prestop_s, drain_s)
        measured = f"preStop took {prestop_s:.1f} s and the drain {drain_s:.1f} s"
        if not proposal.fits:
            return Tuning(
                results[-1],
                f"{measured}. No setting fits: {self._scenario.cloud} leaves {proposal.grace_s} s of its "
                f"{self._window_s:g} s window, so the drain must be {proposal.faster_by_s:.1f} s faster.",
            )
        proof = drill("proof", _proposed(self._scenario, proposal.grace_s, sleep_s))
        settings = f"grace {proposal.grace_s} s" + (f" and a preStop sleep of {sleep_s} s" if sleep_s else "")
        if proof.verdict != "pass":
            return Tuning(proof, f"{measured}, but a drill with {settings} did not pass.")
        patch = proposal_patch(self._original.target, grace_s=proposal.grace_s, prestop_s=sleep_s)
        return Tuning(proof, f"{measured}. A drill with {settings} passed.", patch)

    def _measure(self, drill: RunDrill, name: str, sleep_s: int | None) -> list[Result]:
        """With so much time that no kill hides how long the drain takes. Stops at a drill that does not pass."""
        cloud = "generic" if CLOUDS[self._scenario.cloud].pod_grace_s else self._scenario.cloud
        roomy = {"cloud": cloud, "window": self._room_s + self._delay_s + 10, "eviction_delay": self._delay_s}
        if self._scenario.disruption == "node-shutdown":
            roomy["disruption"] = "drain"
        scenario = self._scenario.changed({**roomy, "full_window": False})
        results: list[Result] = []
        while len(results) < self._runs and all(result.verdict == "pass" for result in results):
            results.append(drill(f"{name}-{len(results) + 1}", _proposed(scenario, self._room_s, sleep_s)))
        return results

    def _needs_a_new_sleep(self, results: list[Result]) -> bool:
        if any(finding.kind in _MENDED_BY_A_SLEEP for finding in results[-1].findings):
            return True
        if results[-1].verdict != "pass" or self._original.workload.main.prestop != "sleep":
            return False
        prestop_s, drain_s = _worst(results)
        return prestop_s > self._sleep_s + 1 and not self._propose(prestop_s, drain_s).fits

    def _propose(self, prestop_s: float, drain_s: float) -> Proposal:
        return propose(prestop_s, drain_s, self._window_s, self._delay_s, CLOUDS[self._scenario.cloud].pod_grace_s)


def _proposed(scenario: Scenario, grace_s: float, sleep_s: int | None) -> Plan:
    return Plan.of(scenario, partial(apply_proposal, grace_s=grace_s, prestop_s=sleep_s))


def _worst(results: list[Result]) -> tuple[float, float]:
    pods = [pod for result in results for pod in result.pods]
    return max(pod.stages.prestop_s or 0.0 for pod in pods), max(pod.shutdown_s or 0.0 for pod in pods)

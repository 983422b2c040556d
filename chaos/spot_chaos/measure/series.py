"""Repeated runs, and the grace period that they call for."""

from collections.abc import Callable, Sequence
from pathlib import Path

from spot_chaos.history.recorder import Listener
from spot_chaos.judge.result import Result
from spot_chaos.measure.process import Launch
from spot_chaos.measure.trial import Trial, check
from spot_chaos.report.folder import clear_series
from spot_chaos.scenario.grace import grace_for
from spot_chaos.scenario.model import Scenario


def run_series(
    scenario: Scenario, url: str, launch: Launch, out: Path, runs: int, listener_for: Callable[[str], Listener]
) -> list[Result]:
    """Ends early at an inconclusive run, whose cause the next would most likely meet too."""
    check(url, launch)
    clear_series(out)
    results: list[Result] = []
    for run in range(1, runs + 1):
        name = f"run-{run}"
        results.append(Trial(scenario.changed({"name": name}), url, launch, out / name, listener_for(name)).run())
        if results[-1].verdict == "inconclusive":
            break
    return results


def advice(results: Sequence[Result], prestop_s: float) -> str:
    """Only a drain that ran to its end says how long one takes."""
    pods = [pod for result in results if result.verdict != "inconclusive" for pod in result.pods]
    if not pods:
        return "No grace period can be proposed: no run was conclusive."
    if any(pod.outcome == "killed-at-grace" for pod in pods):
        return "No grace period can be proposed: the command had to be killed. If it only needs longer, raise --grace."
    if any(pod.outcome != "drained" for pod in pods) or any(result.verdict == "fail" for result in results):
        return "No grace period can be proposed until every run drains."
    if any("drain" in result.not_checked for result in results):
        return "No grace period can be proposed: the drain had no open work to wait for. Load a slower path."
    worst_s = max(pod.shutdown_s or 0.0 for pod in pods)
    return (
        f"Set terminationGracePeriodSeconds: {grace_for(prestop_s, worst_s)}, "
        f"for a preStop of {prestop_s:g} s, the worst shutdown of {worst_s:.1f} s and a margin."
    )

"""What a stored run of `run` or `measure` tells a budget."""

from collections.abc import Mapping
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos.budget.model import Shutdown
from spot_chaos.history import read_history
from spot_chaos.judge import judge
from spot_chaos.judge.result import Pod, Result
from spot_chaos.manifests.owners import OWNERS
from spot_chaos.report.folder import series_in
from spot_chaos.report.ownership import HISTORY


def read_stored_run(folder: Path, given: Mapping[str, object]) -> tuple[Shutdown, dict[str, object]]:
    """The slowest pod's times, and the options: those given, and otherwise the run's own."""
    results = _results(folder)
    pods = [pod for result in results for pod in result.pods]
    times = [seconds for result in results for pod in result.pods if (seconds := _shutdown_s(pod, result)) is not None]
    if not times:
        raise BadInput(f"no pod of the run in {folder} was seen to get its stop signal: give --shutdown instead")

    scenario, workload = results[0].scenario, results[0].workload
    shutdown = Shutdown(max(times), cut_short=any(map(_is_cut_short, results)), retries=scenario.retries)
    if workload is None or workload.kind not in OWNERS:
        return shutdown, dict(given)  # `measure` has no hook, no eviction and no cloud

    options: dict[str, object] = {}
    if "workload" not in given:
        options |= {"workload": f"{workload.kind}/{workload.name}", "container": workload.main.name}
        options |= {"replicas": scenario.replicas} if scenario.replicas else {}
    if "cloud" not in given:
        options |= {name: getattr(scenario, name) for name in ("cloud", "window", "eviction_delay")}
        options["disruption"] = results[0].disruption
    prestops = [pod.stages.prestop_s for pod in pods if pod.stages.prestop_s is not None]
    delays = [pod.evicted_at - pod.notice_at for pod in pods if pod.evicted_at is not None]
    delay_s = None if given.keys() & {"cloud", "eviction_delay", "disruption"} else max(delays, default=None)
    return shutdown._replace(prestop_s=max(prestops, default=None), eviction_delay_s=delay_s), options | dict(given)


def _results(folder: Path) -> list[Result]:
    """Of one run, or of each of a series, as `measure` and `run --repeat` store them."""
    paths = [*folder.glob(HISTORY), *series_in(folder)] or [folder / HISTORY]
    results = [judge(read_history(path)) for path in paths]
    for path, result in zip(paths, results, strict=True):
        if result.verdict == "inconclusive":
            raise BadInput(f"{path} is inconclusive, so its times prove nothing: {result.findings[0].summary}")
    if len({result.workload and (result.workload.kind, result.workload.name) for result in results}) > 1:
        raise BadInput(f"{folder} holds runs of several workloads: give each command an --out of its own")
    return results


def _is_cut_short(result: Result) -> bool:
    unfinished = any(pod.outcome not in ("drained", "failed-fast") for pod in result.pods)
    return unfinished or any(finding.kind in ("false-marker", "accepted-work-lost") for finding in result.findings)


def _shutdown_s(pod: Pod, result: Result) -> float | None:
    """A pod that died with its node has no exit."""
    killed_at = next((node.killed_at for node in result.nodes if node.name == pod.node), None)
    if pod.shutdown_s is None and pod.signal_at is not None and killed_at is not None:
        return killed_at - pod.signal_at
    return pod.shutdown_s

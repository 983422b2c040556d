"""What a test sees: `spot` and its deployments. Options are the scenario file's keys."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from functools import wraps
from pathlib import Path

from spot_chaos._util.errors import BadInput, SpotChaosError
from spot_chaos.cluster.metadata_addresses import ENDPOINT
from spot_chaos.cluster.protocols import Cluster
from spot_chaos.drill.on_cluster import Drill
from spot_chaos.drill.plan import Plan
from spot_chaos.judge.result import Result
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.report.live import LiveView
from spot_chaos.results import DrillResult, FleetResult
from spot_chaos.scenario import options as flags
from spot_chaos.scenario.model import Scenario, overridden
lazy from spot_chaos.fleet.members import members_of
lazy from spot_chaos.fleet.runner import Fleet
lazy from spot_chaos.report.folder import prepare_index
lazy from spot_chaos.report.index import write_index

__tracebackhide__ = True


def _without_our_frames[**P, R](method: Callable[P, R]) -> Callable[P, R]:
    """Our errors name their fix, so pytest should point at the test's line and no deeper."""

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return method(*args, **kwargs)
        except SpotChaosError as error:
            raise error.with_traceback(None) from None

    return call


class App:
    """A deployment whose pods are all ready. It can be reclaimed once."""

    metadata_url = ENDPOINT  # where a pod finds its own node in `spot_metadata`

    def __init__(self, drill: Drill, overrides: Mapping[str, object]) -> None:
        self._drill, self._overrides = drill, overrides
        self.namespace = drill.plan.namespace
        self.doomed_nodes = [node.name for node in drill.deployed.deployment.doomed]

    @property
    def pods(self) -> dict[str, str | None]:
        """The node of each of the workload's pods."""
        return {pod.key: pod.node for pod in self._drill.deployed.serving_pods()}

    @_without_our_frames
    def load(self, **options: object) -> AbstractContextManager[object]:
        """Send load until the reclaim is judged, or the block ends."""
        self._drill.start_load(self._settled("load", options, flags.LOAD))
        return closing(self._drill)

    def _reclaim(self, options: Mapping[str, object]) -> DrillResult:
        later = tuple(option for option in (*flags.RECLAIM, *flags.VERDICT) if option.name != "control")
        return DrillResult(self._drill.reclaim(self._settled("reclaim", options, later)), self._drill.out)

    def _settled(self, step: str, options: Mapping[str, object], taken: tuple[flags.Option, ...]) -> dict[str, object]:
        if too_late := (options.keys() & Scenario.model_fields) - {option.name for option in taken}:
            raise BadInput(f"{step}() does not take {min(too_late)}: give it to deploy()")
        return overridden(options, self._overrides)


class Spot:
    """The `spot` fixture: deploys a service, and reclaims a node from under it.

    `overrides` are pytest's --spot- options, which outrank a test's own.
    """

    def __init__(
        self,
        cluster: Cluster,
        metadata: MetadataServer,
        view: LiveView,
        *,
        folder: Path,
        overrides: Mapping[str, object],
        on_result: Callable[[Result, Path], None],
        last_test: bool,
    ) -> None:
        self._cluster, self._metadata, self._view, self._folder = cluster, metadata, view, folder
        self._overrides, self._on_result = overrides, on_result
        self._last_test = last_test
        self._drills: list[Drill] = []
        self._results: list[DrillResult | FleetResult] = []
        self._folders_used = 0

    @_without_our_frames
    def deploy(self, *manifests: str | os.PathLike[str], **options: object) -> App:
        """Returns once every pod is ready. Takes any option, also those of the load and the reclaim."""
        defaults = {"name": self._folder.name.rpartition("-")[0], "cloud": self._metadata.cloud.name}
        drill = self._new_drill(Scenario.of({**defaults, "manifests": manifests, **options}))
        try:
            drill.start()
        except BaseException:
            drill.close()
            raise
        return App(drill, self._overrides)

    @_without_our_frames
    def reclaim(self, app: App, **options: object) -> DrillResult:
        """Give the notice, kill the node, and block until the drill is judged."""
        return self._reported(app._reclaim(options))

    @_without_our_frames
    def run(self, scenario: Scenario) -> DrillResult:
        """A whole drill of a scenario file."""
        drill = self._new_drill(scenario)
        return self._reported(DrillResult(drill.run(), drill.out))

    @_without_our_frames
    def run_all(self, *manifests: str | os.PathLike[str], **options: object) -> FleetResult:
        """Drill every workload in the manifests, as `spot-chaos run --all` does."""
        return self.run_fleet([Scenario.of({"cloud": self._metadata.cloud.name, "manifests": manifests, **options})])

    @_without_our_frames
    def run_fleet(self, scenarios: Sequence[Scenario]) -> FleetResult:
        """The drills of a scenario file that have `all`."""
        out = self._next_folder()
        members = members_of([scenario.changed(self._overrides) for scenario in scenarios])
        prepare_index(out)
        fleet = Fleet(members, {member.scenario.name: out / member.scenario.name for member in members})
        entries = fleet.run(self._cluster, self._view, last=self._last_test)
        write_index(out, entries)
        for entry in entries:
            if entry.result and entry.folder:
                self._on_result(entry.result, entry.folder)
        self._results.append(result := FleetResult(entries, out))
        return result

    def take_overlooked(self) -> list[DrillResult | FleetResult]:
        """The results since the last call that are no pass, and that nobody has looked at."""
        results, self._results = self._results, []
        return [result for result in results if not result and not result._looked_at]

    def close(self) -> None:
        for drill in self._drills:
            drill.close()

    def _next_folder(self) -> Path:
        if not all(drill.concluded for drill in self._drills):
            raise BadInput("reclaim the earlier deployment first; one deploy() takes several manifests")
        self._folders_used += 1
        return self._folder.with_name(self._folder.name + f"-{self._folders_used}" * (self._folders_used > 1))

    def _new_drill(self, scenario: Scenario) -> Drill:
        plan, listener = Plan.of(scenario.changed(self._overrides)), self._view.listener(scenario.name)
        drill = Drill(plan, self._cluster, self._next_folder(), listener, metadata=self._metadata, last=self._last_test)
        self._drills.append(drill)
        return drill

    def _reported(self, result: DrillResult) -> DrillResult:
        self._results.append(result)
        self._on_result(result._result, result.folder)
        return result

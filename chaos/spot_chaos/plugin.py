"""The pytest plugin. Every pytest run loads it, so it imports and starts nothing until a fixture is used.

`lazy` imports would not do here: pytest reads every name of a plugin's module, which resolves them.
"""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from spot_chaos._util import locust_plugin
from spot_chaos.scenario import options

if TYPE_CHECKING:
    from spot_chaos.cluster.protocols import Cluster
    from spot_chaos.fixtures import Spot
    from spot_chaos.judge.result import Result
    from spot_chaos.metadata.server import MetadataServer
    from spot_chaos.report.live import LiveView
    from spot_chaos.results import DrillResult, FleetResult
    from spot_chaos.scenario.model import Scenario

_PROPERTY = "spot-chaos"
_NODES_NEEDED = pytest.StashKey[int]()
_SPOT: pytest.StashKey[Spot] = pytest.StashKey()
_DRILL_OPTIONS = [option for option in options.ALL if option.name != "nodes"]


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    locust_plugin.block_unless_wanted(pluginmanager)  # no other hook runs this early
    add = parser.getgroup("spot-chaos", "spot node drills (these outrank a test's own options)").addoption
    add("--spot-out", metavar="DIR", default="spot-chaos-out", help="Gets a folder for each drill.")
    add("--spot-keep", action="store_true", help="Keep the cluster for later runs, until `spot-chaos down`.")
    add("--spot-nodes", metavar="N", type=int, default=1, help="The most nodes that one drill reclaims. Default: 1.")
    add("--spot-kind-cluster", action="store_true", help="Use pytest-kind's kind_cluster fixture.")
    for option in (*_DRILL_OPTIONS, *options.STAGING):
        flag, dest = f"--spot-{option.flag}", f"spot_{option.name}"
        if option.metavar is None:
            add(flag, dest=dest, action="store_true", help=option.help)
        else:
            add(
                flag,
                dest=dest,
                action="append" if option.repeats else "store",
                metavar=option.metavar,
                help=option.help,
            )


def _given(config: pytest.Config, table: Iterable[options.Option]) -> dict[str, object]:
    return options.given({option.name: config.getoption(f"spot_{option.name}") for option in table})


@pytest.fixture(scope="session")
def spot_cluster(request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """The session's cluster, which pytest-xdist's workers share. Its `kubeconfig` is a private file."""
    __tracebackhide__ = True
    from spot_chaos._util.interrupts import sigterm_interrupts
    from spot_chaos.cluster.choice import open_cluster

    config = request.config
    worker = getattr(config, "workerinput", {})
    nodes = max(config.getoption("spot_nodes"), *(item.stash.get(_NODES_NEEDED, 1) for item in request.session.items))
    with sigterm_interrupts():
        if config.getoption("spot_kind_cluster"):
            from spot_chaos.cluster.adopted import AdoptedCluster

            theirs = request.getfixturevalue("kind_cluster")
            cluster: Cluster = AdoptedCluster(theirs.name, Path(theirs.kubeconfig_path).absolute())
        else:
            cluster = open_cluster(
                _given(config, options.STAGING),
                jobs=worker.get("workercount", 1),
                nodes=nodes,
                keep=config.getoption("spot_keep"),
                group=worker.get("testrunuid"),
            )
        try:
            yield cluster
        finally:
            cluster.close()


@pytest.fixture
def spot_metadata(pytestconfig: pytest.Config) -> Iterator[MetadataServer]:
    """The fake metadata server: what a drill's nodes read, or on loopback and with no Docker, your own poller."""
    from spot_chaos.metadata.server import MetadataServer

    with MetadataServer(pytestconfig.getoption("spot_cloud") or "generic") as server:
        yield server


@pytest.fixture
def _spot_progress(pytestconfig: pytest.Config) -> Iterator[LiveView]:
    """Progress goes past pytest's capture, to the real standard error."""
    from contextlib import nullcontext

    from spot_chaos.report.live import LiveView

    capture = pytestconfig.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else nullcontext():
        stderr = os.dup(2)
    with os.fdopen(stderr, "w", buffering=1, errors="replace") as stream, LiveView(stream) as view:
        stream.write("\n")
        yield view


@pytest.fixture
def spot(
    request: pytest.FixtureRequest, spot_cluster: Cluster, spot_metadata: MetadataServer, _spot_progress: LiveView
) -> Iterator[Spot]:
    """Deploys a service, and reclaims a node from under it."""
    from spot_chaos.fixtures import Spot
    from spot_chaos.report.github import announce

    def summarise(result: Result, out: Path) -> None:
        lines = [f"{result.verdict}: {out / 'report.html'}"]
        announce(result, lines.append)
        request.node.user_properties.append((_PROPERTY, "\n".join(lines)))

    config = request.config
    folder = config.invocation_params.dir / config.getoption("spot_out") / _folder_name(request.node.nodeid)
    spot = Spot(
        spot_cluster,
        spot_metadata,
        _spot_progress,
        folder=folder,
        overrides=_given(config, _DRILL_OPTIONS),
        on_result=summarise,
        last_test=request.node is request.session.items[-1],
    )
    request.node.stash[_SPOT] = spot
    yield spot
    del request.node.stash[_SPOT]
    spot.close()
    _fail_if_any(spot.take_overlooked())  # drills that ran in another fixture's teardown


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Fails a test that would pass only because it ignored a drill's result."""
    __tracebackhide__ = True
    try:
        yield
    finally:
        overlooked = item.stash[_SPOT].take_overlooked() if _SPOT in item.stash else []
    _fail_if_any(overlooked)


def _fail_if_any(overlooked: list[DrillResult | FleetResult]) -> None:
    if overlooked:
        advice = "A drill did not pass, and the test never checked it: call result.assert_drained()."
        pytest.fail("\n\n".join([advice, *map(str, overlooked)]), pytrace=False)


def _folder_name(nodeid: str) -> str:
    """Readable, and different for tests whose names differ only in their folder or their punctuation."""
    words = re.sub(r"[^A-Za-z0-9_]+", "-", nodeid.rpartition("::")[2]).strip("-_")[:80]
    return f"{words or 'drill'}-{zlib.crc32(nodeid.encode()):08x}"


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Only a scenario file that is named, so that a plain `pytest` starts no cluster by surprise."""
    if file_path.match("*spot-chaos*.toml") and parent.session.isinitpath(file_path):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    """A scenario file, collected as one test for each of its drills, and one for those that have `all`."""

    def collect(self) -> Iterator[pytest.Item]:
        from spot_chaos._util.errors import SpotChaosError
        from spot_chaos.scenario.file import read_scenarios

        try:
            scenarios = read_scenarios(self.path)
        except SpotChaosError as error:
            raise self.CollectError(str(error)) from None
        for scenario in scenarios:
            if not scenario.all:
                yield self._item(scenario.name, [scenario])
        if fleet := [scenario for scenario in scenarios if scenario.all]:
            yield self._item("all", fleet)

    def _item(self, name: str, scenarios: list[Scenario]) -> pytest.Item:
        def drill(spot: Spot) -> None:
            __tracebackhide__ = True
            (spot.run_fleet(scenarios) if scenarios[0].all else spot.run(scenarios[0])).assert_drained()

        item = pytest.Function.from_parent(self, name=name, callobj=drill)
        item.stash[_NODES_NEEDED] = max(scenario.nodes for scenario in scenarios)
        return item


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [report for reports in terminalreporter.stats.values() for report in reports]
    calls = [report for report in reports if getattr(report, "when", None) == "call"]
    if drills := [text for report in calls for name, text in report.user_properties if name == _PROPERTY]:
        terminalreporter.section("spot-chaos")
        for text in drills:
            terminalreporter.write_line(text)

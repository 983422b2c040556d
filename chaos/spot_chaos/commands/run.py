"""`spot-chaos run`"""

import sys
from pathlib import Path
lazy from contextlib import closing

import click

from spot_chaos._util.errors import BadInput, SpotChaosError
from spot_chaos.commands._shared import complain, out_flag, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.cluster.choice import open_cluster
lazy from spot_chaos.drill.batch import Batch
lazy from spot_chaos.drill.plan import Plan
lazy from spot_chaos.judge.result import Result
lazy from spot_chaos.report.console import Lines, display, words
lazy from spot_chaos.report.folder import clear_series, prepare
lazy from spot_chaos.report.live import LiveView
lazy from spot_chaos.report.spread import overall_exit_code, render_spread, render_summary
lazy from spot_chaos.report.terminal import show
lazy from spot_chaos.scenario.file import read_scenarios
lazy from spot_chaos.scenario.model import Scenario

_SCENARIO_FILE = Path("spot-chaos.toml")


@click.command()
@click.argument("manifests", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@scenario_flags(*options.ALL)
@click.option("--drill", "names", metavar="NAME", multiple=True, help="Run only this drill of the scenario file.")
@click.option("--repeat", type=click.IntRange(1, 1000), default=1, metavar="N", help="Run each drill N times.")
@click.option("--jobs", type=click.IntRange(1, 32), default=1, metavar="N", help="Run up to N drills side by side.")
@click.option("--keep", is_flag=True, help="Keep the cluster for later runs, until `spot-chaos down`.")
@scenario_flags(*options.STAGING)
@out_flag
def run(
    manifests: tuple[Path, ...], names: tuple[str, ...], repeat: int, jobs: int, keep: bool, out: Path, **flags: object
) -> None:
    """Run a drill on MANIFESTS, or the drills in spot-chaos.toml.

    MANIFESTS are files, folders, Kustomize folders, Helm charts, or - for standard input; or else scenario files.
    """

    staging = options.given({option.name: flags.pop(option.name) for option in options.STAGING})
    scenarios = _chosen(_scenarios(manifests, options.given(flags)), names)
    plans = []
    for scenario in scenarios:
        folder = out / scenario.name if len(scenarios) > 1 else out
        plans += [(Plan.of(scenario), folder / f"run-{n + 1}" if repeat > 1 else folder) for n in range(repeat)]
        clear_series(folder)
    for _, folder in plans:
        prepare(folder)
    jobs, nodes = min(jobs, len(plans)), max(scenario.nodes for scenario in scenarios)
    with sigterm_interrupts(), closing(open_cluster(staging, jobs=jobs, nodes=nodes, keep=keep)) as cluster:
        with LiveView(sys.stderr) as view:
            outcomes = Batch(cluster, plans, view).run(jobs)
        code = _show(outcomes, repeated=repeat > 1)
    sys.exit(code)


def _scenarios(sources: tuple[Path, ...], overrides: dict[str, object]) -> list[Scenario]:

    if not sources and not _SCENARIO_FILE.exists():
        raise BadInput(f"name some manifests, or write {_SCENARIO_FILE} with `spot-chaos init`")
    files = [source for source in sources or [_SCENARIO_FILE] if source.suffix.lower() == ".toml"]
    if not files:
        return [Scenario.of({"manifests": sources, **overrides})]
    if len(files) < len(sources):
        raise BadInput("name either manifests or scenario files, not both")
    return [scenario.changed(overrides) for file in files for scenario in read_scenarios(file)]


def _chosen(scenarios: list[Scenario], names: tuple[str, ...]) -> list[Scenario]:
    known = [scenario.name for scenario in scenarios]
    if twice := [name for name in known if known.count(name) > 1]:
        raise BadInput(f"two drills are named {twice[0]}")
    if unknown := set(names) - set(known):
        raise BadInput(f"there is no drill {min(unknown)!r}: choose from {', '.join(known)}")
    return [scenario for scenario in scenarios if scenario.name in names or not names]


def _show(outcomes: dict[Path, Result | SpotChaosError], *, repeated: bool) -> int:

    errors = {folder: outcome for folder, outcome in outcomes.items() if isinstance(outcome, SpotChaosError)}
    results = {folder: outcome for folder, outcome in outcomes.items() if not isinstance(outcome, SpotChaosError)}
    shown = set()
    for folder, result in results.items():
        if (result.scenario.name, result.verdict) not in shown:
            shown.add((result.scenario.name, result.verdict))
            show(result)
            display(Lines(["", words(f"Report: {folder / 'report.html'}"), ""]))
    if repeated:
        for name in dict.fromkeys(result.scenario.name for result in results.values()):
            runs = [result for result in results.values() if result.scenario.name == name]
            display(Lines([words(name, "bold"), render_spread(runs), ""]))
    elif len(results) > 1:
        display(render_summary(list(results.values())))
    for folder, error in errors.items():
        complain(f"{folder.name}: {error}" if len(outcomes) > 1 else str(error))
    return overall_exit_code(outcomes.values())

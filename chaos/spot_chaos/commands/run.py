"""`spot-chaos run`"""

import sys
from pathlib import Path
lazy from contextlib import closing

import click

from spot_chaos._util.errors import BadInput
from spot_chaos.commands._shared import out_flag, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.cluster.choice import open_cluster
lazy from spot_chaos.compare import changes
lazy from spot_chaos.compare.output import show_changes
lazy from spot_chaos.compare.runs import Runs, by_drill, check_comparable, read_runs
lazy from spot_chaos.drill.batch import Batch
lazy from spot_chaos.drill.plan import Plan
lazy from spot_chaos.report.folder import clear_series, discard_index, prepare, prepare_index
lazy from spot_chaos.report.index_entry import IndexEntry
lazy from spot_chaos.report.live import LiveView
lazy from spot_chaos.report.overview import present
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
@click.option(
    "--baseline",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Compare with the run in this output folder. A regression fails too.",
)
@click.option("--only-regressions", is_flag=True, help="With --baseline: let a failure that it already had pass.")
@scenario_flags(*options.STAGING)
@out_flag
def run(
    manifests: tuple[Path, ...],
    names: tuple[str, ...],
    repeat: int,
    jobs: int,
    keep: bool,
    baseline: Path | None,
    only_regressions: bool,
    out: Path,
    **flags: object,
) -> None:
    """Run a drill on MANIFESTS, or the drills in spot-chaos.toml.

    MANIFESTS are files, folders, Kustomize folders, Helm charts, or - for standard input; or else scenario files.
    """
    before = _baseline(baseline, out, only_regressions=only_regressions)
    discard_index(out)
    staging = options.given({option.name: flags.pop(option.name) for option in options.STAGING})
    scenarios = _chosen(_scenarios(manifests, options.given(flags)), names)
    if before:
        check_comparable(before, [scenario.name for scenario in scenarios])
    plans = []
    for scenario in scenarios:
        folder = out / scenario.name if len(scenarios) > 1 else out
        plans += [(Plan.of(scenario), folder / f"run-{n + 1}" if repeat > 1 else folder) for n in range(repeat)]
        clear_series(folder)
    if len(plans) > 1:
        prepare_index(out)
    for _, folder in plans:
        prepare(folder)
    jobs, nodes = min(jobs, len(plans)), max(scenario.nodes for scenario in scenarios)
    with sigterm_interrupts(), closing(open_cluster(staging, jobs=jobs, nodes=nodes, keep=keep)) as cluster:
        with LiveView(sys.stderr) as view:
            outcomes = Batch(cluster, plans, view).run(jobs)
        entries = [IndexEntry(plan.scenario.name, outcomes[folder], folder) for plan, folder in plans]
        code = present(out, entries, repeated=repeat > 1, blocking=not only_regressions)
        if before:
            exempt = {scenario.name for scenario in scenarios if scenario.report_only}
            compared = _compared(before, by_drill(out, entries), exempt)
            code = compared if only_regressions else min({code, compared} - {0}, default=0)
    sys.exit(code)


def _baseline(folder: Path | None, out: Path, *, only_regressions: bool) -> dict[str, Runs] | None:
    """Read before any drill, so that a wrong folder costs none."""
    if folder is None:
        if only_regressions:
            raise BadInput("--only-regressions needs --baseline DIR")
        return None
    if folder.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(folder.resolve()):
        raise BadInput(f"this run would write among its own baseline: name an --out that is apart from {folder}")
    return read_runs(folder)


def _compared(before: dict[str, Runs], after: dict[str, Runs], report_only: set[str]) -> int:
    found = changes.compare_runs(before, after)
    code = changes.exit_code([drill for drill in found if drill.name not in report_only or drill.after == "bad-input"])
    show_changes(found, blocking=code != 0)
    return code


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

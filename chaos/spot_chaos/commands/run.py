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
lazy from spot_chaos.fleet.members import members_of
lazy from spot_chaos.fleet.runner import Fleet
lazy from spot_chaos.report.folder import clear_series, discard_index, prepare, prepare_index
lazy from spot_chaos.report.index_entry import IndexEntry
lazy from spot_chaos.report.live import LiveView
lazy from spot_chaos.report.overview import present
lazy from spot_chaos.scenario.file import read_scenarios
lazy from spot_chaos.scenario.model import Scenario

_SCENARIO_FILE = Path("spot-chaos.toml")


@click.command()
@click.argument("manifests", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@scenario_flags(*options.ALL, options.FLEET)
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
    stated = _scenarios(manifests, options.given(flags))
    members = members_of([each for each in stated if each.all])
    singles = [each for each in stated if not each.all]
    scenarios = _chosen([*singles, *(member.scenario for member in members)], names)
    if before:
        check_comparable(before, [scenario.name for scenario in scenarios])
    planned = [[Plan.of(each) for _ in range(repeat)] for each in singles if each in scenarios]
    rounds = _prepared_folders(out, scenarios, repeat, indexed=len(scenarios) > 1 or bool(members))
    plans = [(plan, rounds[n][plan.scenario.name]) for runs in planned for n, plan in enumerate(runs)]
    for _, folder in plans:
        prepare(folder)
    fleets = [Fleet(members, folders) for folders in rounds if members]
    jobs, nodes = min(jobs, len(plans) or 1), max(scenario.nodes for scenario in scenarios)
    with sigterm_interrupts(), closing(open_cluster(staging, jobs=jobs, nodes=nodes, keep=keep)) as cluster:
        with LiveView(sys.stderr) as view:
            last = None if plans else fleets[-1]
            found = [entry for fleet in fleets for entry in fleet.run(cluster, view, last=fleet is last)]
            outcomes = Batch(cluster, plans, view).run(jobs)
        entries = [IndexEntry(plan.scenario.name, outcomes[folder], folder) for plan, folder in plans]
        entries += sorted(found, key=lambda entry: entry.name)
        code = present(out, entries, repeated=repeat > 1, blocking=not only_regressions)
        if before:
            exempt = {scenario.name for scenario in scenarios if scenario.report_only}
            compared = _compared(before, by_drill(out, entries), exempt)
            code = compared if only_regressions else min({code, compared} - {0}, default=0)
    sys.exit(code)


def _prepared_folders(out: Path, scenarios: list[Scenario], repeat: int, *, indexed: bool) -> list[dict[str, Path]]:
    """For each round of --repeat, each drill's folder by its name."""
    homes = {each.name: out / each.name if indexed else out for each in scenarios}
    for home in homes.values():
        clear_series(home)
    if indexed or repeat > 1:
        prepare_index(out)
    if repeat == 1:
        return [homes]
    return [{name: home / f"run-{n + 1}" for name, home in homes.items()} for n in range(repeat)]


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
    if overrides.get("all") and "workload" in overrides:
        raise BadInput("--all and --workload exclude each other")
    files = [source for source in sources or [_SCENARIO_FILE] if source.suffix.lower() == ".toml"]
    if not files:
        return [Scenario.of({"manifests": sources, **overrides})]
    if len(files) < len(sources):
        raise BadInput("name either manifests or scenario files, not both")
    scenarios = (each for file in files for each in read_scenarios(file, all_workloads="all" in overrides))
    return [scenario.changed(overrides) for scenario in scenarios]


def _chosen(scenarios: list[Scenario], names: tuple[str, ...]) -> list[Scenario]:
    known = [scenario.name for scenario in scenarios]
    if twice := [name for name in known if known.count(name) > 1]:
        raise BadInput(f"two drills are named {twice[0]}")
    if unknown := set(names) - set(known):
        raise BadInput(f"there is no drill {min(unknown)!r}: choose from {', '.join(known)}")
    return [scenario for scenario in scenarios if scenario.name in names or not names]

"""`spot-chaos tune`"""

import sys
from pathlib import Path
lazy from contextlib import closing, redirect_stdout

import click
lazy import yaml

from spot_chaos.commands._shared import out_flag, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.cluster.choice import open_cluster
lazy from spot_chaos.drill.on_cluster import Drill
lazy from spot_chaos.report.live import LiveView
lazy from spot_chaos.report.terminal import show
lazy from spot_chaos.scenario.model import Scenario
lazy from spot_chaos.tune.tuner import Tuner


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@scenario_flags(*options.ALL)
@click.option(
    "--runs", type=click.IntRange(1, 100), default=1, metavar="N", help="Measure N times, and take the worst."
)
@out_flag
def tune(manifests: tuple[Path, ...], runs: int, out: Path, **flags: object) -> None:
    """Propose grace and preStop from measurements, and prove them with a drill.

    Standard output gets the patch and nothing else. Your files are never edited.
    """

    scenario = Scenario.of({"manifests": manifests, **options.given(flags)})
    tuner = Tuner(scenario, runs=runs)
    with (
        sigterm_interrupts(),
        closing(open_cluster({}, jobs=1, nodes=scenario.nodes, keep=False)) as cluster,
        LiveView(sys.stderr) as view,
    ):
        tuning = tuner.tune(lambda name, plan: Drill(plan, cluster, out / name, view.listener(name)).run())
    with redirect_stdout(sys.stderr):
        show(tuning.last)
        click.echo(f"\n{tuning.advice}")
    if tuning.patch is None:
        sys.exit(tuning.last.exit_code or 1)
    click.echo(yaml.safe_dump(tuning.patch, sort_keys=False), nl=False)

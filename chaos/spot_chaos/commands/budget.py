"""`spot-chaos budget`"""

import sys
from pathlib import Path

import click

from spot_chaos.commands._shared import complain, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.durations import parse_duration
lazy from spot_chaos._util.errors import BadInput
lazy from spot_chaos.budget.checks import check_budget
lazy from spot_chaos.budget.model import Shutdown
lazy from spot_chaos.budget.output import as_json, as_text, complaints
lazy from spot_chaos.budget.reading import read_budgets
lazy from spot_chaos.budget.stored_run import read_stored_run
lazy from spot_chaos.manifests.reader import read_manifests
lazy from spot_chaos.scenario.model import Scenario


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--shutdown", "stated", metavar="TIME", help="How long the process takes from its stop signal to its exit."
)
@click.option("--from-run", metavar="DIR", type=click.Path(path_type=Path), help="Take the times from a stored run.")
@scenario_flags(*options.WORKLOAD, *options.TIMING, *(each for each in options.RECLAIM if each.name == "disruption"))
@click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
def budget(
    manifests: tuple[Path, ...], stated: str | None, from_run: Path | None, wants_json: bool, **flags: object
) -> None:
    """Work out the shutdown budget from MANIFESTS, without Docker.

    Exits with 1 if it cannot hold on the chosen cloud, and with 2 if something that could matter cannot be read.
    """

    given, shutdown = options.given(flags), None
    if stated is not None and from_run:
        raise BadInput("give either --shutdown or --from-run")
    if from_run:
        shutdown, given = read_stored_run(from_run, given)
    elif stated is not None:
        try:
            shutdown = Shutdown(parse_duration(stated))
        except ValueError as error:
            raise BadInput(f"--shutdown: {error}") from None

    scenario = Scenario.of({"manifests": manifests, **given})
    report = read_budgets(read_manifests(scenario), scenario, shutdown)
    if shutdown and shutdown.cut_short and not any(each.overruns for each in report.budgets):
        raise BadInput(f"the drain in {from_run} never finished, so it proves no budget: mend it, and run again")
    findings = [finding for each in report.budgets for finding in check_budget(each)]
    click.echo(as_json(report, findings) if wants_json else as_text(report, findings))
    for complaint in complaints(report):
        complain(complaint)
    if any(finding.severity == "error" for finding in findings):
        sys.exit(1)
    sys.exit(0 if report.is_complete else BadInput.exit_code)

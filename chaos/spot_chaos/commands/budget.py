"""`spot-chaos budget`"""

import sys
from pathlib import Path

import click

from spot_chaos import options
from spot_chaos.commands.flags import scenario_flags


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--shutdown", "stated", metavar="TIME", help="How long the process takes from its stop signal to its exit."
)
@click.option("--from-run", metavar="DIR", type=click.Path(path_type=Path), help="Take the times from a stored run.")
@scenario_flags(*options.WORKLOAD, *options.TIMING)
@click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
def budget(
    manifests: tuple[Path, ...], stated: str | None, from_run: Path | None, wants_json: bool, **flags: object
) -> None:
    """Work out the shutdown budget from MANIFESTS, without Docker.

    Exits with 1 if it cannot hold on the chosen cloud.
    """
    from spot_chaos.budgeting.cases import budget_cases
    from spot_chaos.budgeting.output import as_json, as_text
    from spot_chaos.durations import parse_duration
    from spot_chaos.errors import BadInput
    from spot_chaos.judge.budget_case import Shutdown
    from spot_chaos.judge.budget_checks import check_budget
    from spot_chaos.scenario import Scenario
    from spot_chaos.workload.manifests import read_manifests

    given, shutdown = options.given(flags), None
    if stated is not None and from_run:
        raise BadInput("give either --shutdown or --from-run")
    if from_run:
        from spot_chaos.budgeting.stored_run import read_stored_run

        shutdown, given = read_stored_run(from_run, given)
    elif stated is not None:
        try:
            shutdown = Shutdown(parse_duration(stated))
        except ValueError as error:
            raise BadInput(f"--shutdown: {error}") from None

    scenario = Scenario.of(given)
    cases = budget_cases(read_manifests(manifests, values=scenario.values), scenario, shutdown)
    if shutdown and shutdown.cut_short and not any(case.overruns for case in cases):
        raise BadInput(f"the drain in {from_run} never finished, so it proves no budget: mend it, and run again")
    findings = [finding for case in cases for finding in check_budget(case)]
    click.echo(as_json(cases, findings) if wants_json else as_text(cases, findings))
    sys.exit(1 if any(finding.severity == "error" for finding in findings) else 0)

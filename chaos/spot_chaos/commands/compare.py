"""`spot-chaos compare`"""

import sys
from pathlib import Path

import click

lazy from spot_chaos.compare.changes import compare_runs, exit_code
lazy from spot_chaos.compare.output import as_json, show_changes
lazy from spot_chaos.compare.runs import read_runs

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("before", type=_FOLDER)
@click.argument("after", type=_FOLDER)
@click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
def compare(before: Path, after: Path, wants_json: bool) -> None:
    """Say what changed between two output folders.

    Exits with 1 for a regression, and with 0 for none, even where both runs fail. Docker is not needed.
    """
    changes = compare_runs(read_runs(before), read_runs(after))
    if wants_json:
        click.echo(as_json(changes))
    else:
        show_changes(changes)
    sys.exit(exit_code(changes))

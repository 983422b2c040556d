"""`spot-chaos report`"""

import sys
from pathlib import Path

import click

lazy from spot_chaos.report.overview import present
lazy from spot_chaos.report.stored import publish_all


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def report(folder: Path) -> None:
    """Judge and render a stored history again.

    DIR is the output folder of one drill, or holds those of several, which get an index. Docker is not needed.
    """
    sys.exit(present(folder, publish_all(folder)))

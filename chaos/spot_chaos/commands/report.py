"""`spot-chaos report`"""

import sys
from pathlib import Path

import click

lazy from spot_chaos.report.console import Lines, display, words
lazy from spot_chaos.report.folder import publish, stored_drills
lazy from spot_chaos.report.spread import overall_exit_code, render_summary
lazy from spot_chaos.report.terminal import show


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def report(folder: Path) -> None:
    """Judge and render a stored history again.

    DIR is the output folder of one drill, or holds those of several. Docker is not needed.
    """

    results = []
    for drill in stored_drills(folder):
        results.append(publish(drill))
        show(results[-1])
        display(Lines(["", words(f"Report: {drill / 'report.html'}"), ""]))
    if len(results) > 1:
        display(render_summary(results))
    sys.exit(overall_exit_code(results))

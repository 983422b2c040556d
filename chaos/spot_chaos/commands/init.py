"""`spot-chaos init`"""

from pathlib import Path

import click

from spot_chaos.commands._shared import complain, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.text import harmless
lazy from spot_chaos.scenario.model import Scenario
lazy from spot_chaos.starter.choices import first_drill
lazy from spot_chaos.starter.files import TO_FILL_IN, starter_files, write_if_absent

_CHOICES = ("values", "set", "exclude", "replicas", "workload", "container", "service", "port", "path")


@click.command()
@click.argument("manifests", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@scenario_flags(*(option for option in options.ALL if option.name in _CHOICES))
def init(manifests: tuple[Path, ...], **flags: object) -> None:
    """Write a starter scenario file, test and workflow for MANIFESTS.

    With none, they are looked for under the current folder. A file that is already there is left alone.
    """

    drill = first_drill(Scenario.of({"manifests": manifests, **options.given(flags)}))
    for warning in drill.warnings:
        complain(f"warning: {warning}")
    for path, text in starter_files(drill.scenario).items():
        if write_if_absent(path, text):
            click.echo(f"Wrote {path}" + f": it has one line marked {TO_FILL_IN}" * (TO_FILL_IN in text))
        else:
            click.echo(f"Kept {path}, which was already there")
    click.echo(harmless(f"Next, drill {drill.target.workload} with `spot-chaos run`."))

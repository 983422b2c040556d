"""Flags and messages that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from spot_chaos.scenario.options import Option
lazy from spot_chaos._util.text import harmless

Command = TypeVar("Command", bound=Callable[..., Any])

out_flag = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="spot-chaos-out",
    help="The folder for the history, the reports and the logs. Default: spot-chaos-out.",
)


def complain(message: str) -> None:
    click.echo(harmless(f"spot-chaos: {message}"), err=True)


def scenario_flags(*options: Option) -> Callable[[Command], Command]:
    """Pass the keyword arguments that these give through `options.given`, and on to `Scenario.of`."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = click.option(
                f"--{option.flag}",
                option.name,
                metavar=option.metavar,
                is_flag=option.metavar is None,
                multiple=option.repeats,
                help=option.help,
            )(command)
        return command

    return decorate

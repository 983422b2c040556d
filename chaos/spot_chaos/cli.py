"""The `spot-chaos` command. Each subcommand has a module in `commands`, which imports its machinery only when run."""

import atexit
import gc
import importlib
import pkgutil
import sys
from functools import cache
from typing import Any
lazy import traceback

import click

from spot_chaos import commands
lazy from spot_chaos._util.errors import Inconclusive, SpotChaosError
lazy from spot_chaos.commands._shared import complain


@cache
def _command_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_")


class _Commands(click.Group):
    """Finds each subcommand in its own module, and turns our errors into exit codes."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        atexit.register(gc.freeze)  # or Python spends its last 0.1 s collecting garbage
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_command_names())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except SpotChaosError as error:
            complain(str(error))
            sys.exit(error.exit_code)
        except KeyboardInterrupt:
            complain("interrupted")
            sys.exit(130)
        except click.ClickException, click.exceptions.Exit, click.Abort:
            raise
        except Exception:  # Python would exit with 1, which here means that the service failed
            complain(traceback.format_exc())
            sys.exit(Inconclusive.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pytest-spot-chaos")
def main() -> None:
    """Rehearse the loss of a spot node against a real service.

    Exit codes: 0 pass, 1 fail, 2 bad input or a missing prerequisite, 3 inconclusive.
    """

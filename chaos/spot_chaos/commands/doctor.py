"""`spot-chaos doctor`"""

import sys

import click

from spot_chaos._util.errors import BadInput
lazy from spot_chaos.cluster.checkup import check_machine


@click.command()
def doctor() -> None:
    """Check this machine, and print the remedies. It applies none, but fetches kind and the node image."""

    failed = False
    for check in check_machine():
        click.echo(f"{check.state:<8}{check.subject}: {check.finding}")
        if check.state != "ok" and check.remedy:
            click.echo(f"{'':<8}{check.remedy}")
        failed |= check.state == "problem"
    sys.exit(BadInput.exit_code if failed else 0)

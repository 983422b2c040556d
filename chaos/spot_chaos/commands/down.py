"""`spot-chaos down`"""

import click

lazy from spot_chaos.cluster.engine import Engine
lazy from spot_chaos.cluster.registry import Registry


@click.command()
def down() -> None:
    """Remove the kept cluster, and any that a dead run left. One that a run is using stays."""

    with Registry(Engine.find()) as registry:
        for entry in registry.entries():
            click.echo(f"removed {entry.name}" if entry.remove_if_unused() else f"left {entry.name}: a run is using it")

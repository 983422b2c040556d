"""`spot-chaos worker`"""

import click

lazy from spot_chaos.load.addresses import host_and_port
lazy from spot_chaos.load.generator.boot import boot
lazy from spot_chaos.load.generator.worker import Invitation, Worker


@click.command()
@click.option("--master", required=True, metavar="ADDRESS:PORT", help="The drill's --load-bind.")
def worker(master: str) -> None:
    """Send a share of one drill's load from this machine.

    The drill can make this process run any locustfile, so name only a machine that you trust.
    """

    boot()

    Worker(Invitation(*host_and_port(master))).run()

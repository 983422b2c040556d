"""`spot-chaos metadata`."""

lazy import time
lazy from contextlib import suppress

import click

from spot_chaos._util.durations import parse_duration
from spot_chaos.commands._shared import scenario_flags
from spot_chaos.scenario.options import TIMING
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.metadata.machine import utc_text
lazy from spot_chaos.metadata.server import CONTROL_PATH, MetadataServer


@click.command()
@scenario_flags(*(option for option in TIMING if option.name == "cloud"))
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option(
    "--notice-after", type=parse_duration, metavar="TIME", help="Publish the notice this long after the start."
)
@click.option(
    "--window", type=parse_duration, metavar="TIME", help="From the notice to its deadline. Default: the cloud's."
)
@click.option("--node", default="node", metavar="NAME", help="The machine's name. Default: node.")
@click.option(
    "--require-token/--allow-tokenless",
    default=None,
    help="Whether a request with no token is refused. Default: it is on aws, and is not on alibaba.",
)
def metadata(
    cloud: str | None,
    port: int,
    notice_after: float | None,
    window: float | None,
    node: str,
    require_token: bool | None,
) -> None:
    """Serve a cloud's fake metadata on loopback.

    POST to /spot-chaos/notice to publish the notice by hand, and DELETE it to withdraw it.
    """

    with (
        sigterm_interrupts(),
        suppress(KeyboardInterrupt),
        MetadataServer(cloud or "generic", window=window, require_token=require_token, control=True) as server,
    ):
        server.port(node, port=port)
        click.echo(f"{server.cloud.name} metadata at {server.url(node)}")
        click.echo(f"to publish the notice: curl -X POST {server.url(node)}{CONTROL_PATH}")
        if notice_after is not None:
            time.sleep(notice_after)
            click.echo(f"notice published, with the deadline {utc_text(server.notice(node))}")
        while True:
            time.sleep(3600)

"""`spot-chaos watch`."""

lazy import time
lazy from contextlib import suppress

import click

from spot_chaos.scenario.clouds import CLOUDS
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.metadata.exporter import NoticeMetrics, exporting
lazy from spot_chaos.metadata.reader import NoticeReader

POLL_INTERVAL_S = 1.0


@click.command()
@click.option("--cloud", required=True, metavar="NAME", help=f"One of {', '.join(CLOUDS)}.")
@click.option("--endpoint", required=True, metavar="URL", help="The metadata service, as http://HOST[:PORT].")
@click.option("--port", required=True, type=click.IntRange(0, 65535), metavar="N", help="The port for /metrics.")
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="The address for /metrics. Default: 127.0.0.1.")
@click.option("--node", metavar="NAME", help="The value of the metrics' node label. Default: no such label.")
def watch(cloud: str, endpoint: str, port: int, bind: str, node: str | None) -> None:
    """Export this node's notice for Prometheus."""

    with sigterm_interrupts(), suppress(KeyboardInterrupt), NoticeReader(cloud, endpoint) as reader:
        metrics = NoticeMetrics(reader.read, {"node": node} if node else {})
        state = metrics.poll()
        with exporting(metrics, bind, port) as url:
            click.echo(f"metrics at {url}")
            click.echo(state)
            while True:
                time.sleep(POLL_INTERVAL_S)
                previous, state = state, metrics.poll()
                if state != previous:
                    click.echo(state)

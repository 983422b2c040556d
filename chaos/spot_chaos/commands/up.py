"""`spot-chaos up`"""

import sys

import click

lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.cluster.kind_config import Shape
lazy from spot_chaos.cluster.owned import OwnedCluster
lazy from spot_chaos.report.live import LiveView


@click.command()
@click.option("--jobs", type=click.IntRange(1, 32), default=1, metavar="N", help="Room for N drills side by side.")
@click.option("--nodes", type=click.IntRange(1, 100), metavar="N", help="Spot nodes. Default: one more than the jobs.")
def up(jobs: int, nodes: int | None) -> None:
    """Create a cluster that later runs reuse, and print the path of its kubeconfig."""

    # The spare node lets a drill start while the last one's node is still booting.
    with sigterm_interrupts(), LiveView(sys.stderr) as view:
        view.step("bringing the cluster up")
        with OwnedCluster(Shape(on_demand=jobs, spot=nodes or jobs + 1), keep=True) as cluster:
            kubeconfig = cluster.kubeconfig
    click.echo(kubeconfig)

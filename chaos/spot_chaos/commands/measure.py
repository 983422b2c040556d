"""`spot-chaos measure`"""

import sys
from pathlib import Path
lazy import signal

import click

from spot_chaos._util.durations import parse_duration
from spot_chaos.commands._shared import out_flag, scenario_flags
from spot_chaos.scenario import options
lazy from spot_chaos._util.interrupts import sigterm_interrupts
lazy from spot_chaos.measure.process import Launch
lazy from spot_chaos.measure.series import advice, run_series
lazy from spot_chaos.measure.trial import path_of
lazy from spot_chaos.report.console import Lines, display, words
lazy from spot_chaos.report.live import LiveView
lazy from spot_chaos.report.spread import overall_exit_code, render_spread
lazy from spot_chaos.report.terminal import show
lazy from spot_chaos.scenario.model import Scenario

_SIGNALS = ["TERM", "INT", "QUIT", "HUP", "USR1", "USR2", "WINCH"]


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--url", required=True, help="What to request, on loopback, as in http://127.0.0.1:8080/orders.")
@click.option("--runs", type=click.IntRange(1, 10_000), default=3, metavar="N", help="Default: 3.")
@click.option(
    "--signal",
    "stop_signal",
    type=click.Choice(_SIGNALS, case_sensitive=False),
    default="TERM",
    help="The stop signal. Default: TERM.",
)
@click.option(
    "--grace", type=parse_duration, default="5m", metavar="TIME", help="From the signal to SIGKILL. Default: 5m."
)
@click.option(
    "--prestop",
    type=parse_duration,
    default="5s",
    metavar="TIME",
    help="The preStop to allow for in the advice. Default: 5s.",
)
@click.option("--ready-timeout", metavar="TIME", help="How long the command may take to listen. Default: 5m.")
@scenario_flags(*options.REQUESTS, *options.VERDICT)
@out_flag
@click.argument("command", metavar="-- CMD...", nargs=-1, required=True)
def measure(
    url: str, runs: int, stop_signal: str, grace: float, prestop: float, out: Path, command: list[str], **given: object
) -> None:
    """Time a bare process's shutdown under load, without Docker.

    Each run starts CMD, loads it, stops sending, and sends the stop signal.
    """

    scenario = Scenario.of({**options.given(given), "path": path_of(url)})
    launch = Launch(command, signal.Signals[f"SIG{stop_signal}"].value, grace)
    with sigterm_interrupts(), LiveView(sys.stderr) as view:
        results = run_series(scenario, url, launch, out, runs, view.listener)
    show(next((result for result in results if result.verdict != "pass"), results[-1]))
    display(Lines(["", render_spread(results), "", words(advice(results, prestop)), words(f"Reports: {out}")]))
    sys.exit(overall_exit_code(results))

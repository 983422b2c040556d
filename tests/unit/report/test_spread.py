import pytest

from spot_chaos import BadInput
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.report.console import as_text
from spot_chaos.report.spread import overall_exit_code, render_spread
from support.results import drained_pod, failing, inconclusive, passing, undrained_pod


def run(shutdown_s):
    return passing(pods=[drained_pod(shutdown_s=shutdown_s, margin_s=300 - shutdown_s)])


def said(renderable):
    return " ".join(as_text(renderable).split())


def test_each_run_then_the_median_and_the_worst():
    text = said(render_spread([run(1), run(9), run(2), failing()]))
    assert text.startswith("4 runs: 3 pass, 1 fail")
    assert "2 pass - yes 9.000 s 291.000 s 0" in text
    assert "4 fail drain-gave-up 1 of 2 4.500 s 22.500 s 92" in text
    assert text.endswith("Shutdown median 3.250 s, worst 9.000 s Margin median 294.500 s, worst 22.500 s")


def test_p99_needs_a_hundred_runs():
    runs = [run(seconds) for seconds in range(100, 0, -1)]
    assert "P99" not in said(render_spread(runs[1:]))
    assert said(render_spread(runs)).endswith(
        "worst 100.000 s, P99 99.000 s Margin median 249.500 s, worst 200.000 s, P99 201.000 s"
    )


def test_runs_that_measured_no_true_time_are_pointed_out():
    killed = failing(pods=[undrained_pod(outcome="killed-with-node", shutdown_s=None, margin_s=None)])
    text = said(render_spread([run(1), killed, inconclusive(pods=[drained_pod(shutdown_s=50)])]))
    assert "worst 1.000 s" in text
    assert "a kill cut 1 run short" in text
    assert "leave out 1 inconclusive run" in text


def test_no_figures_without_a_conclusive_run():
    assert "median" not in said(render_spread([inconclusive()]))


@pytest.mark.parametrize(
    ("results", "code"),
    [
        ([passing(), passing()], 0),
        ([passing(), inconclusive()], 3),
        ([inconclusive(), failing(), passing()], 1),
        ([failing(scenario=RecordedScenario(report_only=True))], 0),
        ([inconclusive(), BadInput()], 2),
        ([BadInput(), failing()], 1),
        ([], 3),
    ],
)
def test_overall_exit_code(results, code):
    assert overall_exit_code(results) == code

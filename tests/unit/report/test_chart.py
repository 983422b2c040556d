import pytest
from msgspec.structs import replace

from spot_chaos.judge.result import LogLine, Node
from spot_chaos.report.chart import Axis, axis_for, lanes, outer_rules
from spot_chaos.report.page import report_html
from spot_chaos.report.traffic import strips
from support.results import drained_pod, failing, inconclusive, passing, traffic, undrained_pod, wave

HUNDRED_SECONDS = Axis(0, 100)


def test_a_lane_has_each_stage_at_its_time():
    [lane] = lanes(passing(), HUNDRED_SECONDS)
    assert [(span.kind, span.x, span.width) for span in lane.spans] == [
        ("waiting", 0, 3.4),
        ("prestop", 3.4, 3),
        ("drain", 6.4, 4),
        ("cleanup", 10.4, 0.5),
    ]
    assert [(mark.kind, mark.x) for mark in lane.points + lane.rules] == [
        ("marker", 10.4),
        ("exit", 10.9),
        ("notice", 0),
        ("kill", 12.5),
        ("grace", 33.4),
    ]


def test_a_pod_that_dies_with_its_node_drains_up_to_the_kill():
    pod = undrained_pod(outcome="killed-with-node", exit_at=None, gc_pauses=[])
    node = Node(name="spot-1", notice_at=0, deadline_at=30, killed_at=30)
    [lane] = lanes(failing(pods=[pod], nodes=[node]), HUNDRED_SECONDS)
    assert lane.spans[-1][:2] == ("drain", 6.4)
    assert lane.spans[-1].width == 23.6
    assert [(mark.kind, mark.x) for mark in lane.points] == [("death", 30)]


@pytest.mark.parametrize(
    "missing",
    [["evicted_at", "signal_at", "marker_at", "exit_at", "grace_ends_at"], ["evicted_at"], ["signal_at", "marker_at"]],
)
def test_a_lane_with_times_missing_stays_on_the_axis(missing):
    result = inconclusive(pods=[drained_pod(outcome="unknown", **dict.fromkeys(missing))])
    [lane] = lanes(result, axis_for(result))
    assert all(0 <= span.x <= span.x + span.width <= 100.01 for span in lane.spans)
    assert b"unknown" in report_html(result)


def test_a_distant_limit_is_named_instead_of_squeezing_the_drill():
    result = passing(pods=[drained_pod(grace_ends_at=303.4)])
    axis = axis_for(result)
    assert axis.end < 14
    assert lanes(result, axis)[0].beyond == "deadline at 120 s →"
    assert axis_for(passing()).end > 33.4


@pytest.mark.parametrize(
    ("axis", "first", "last"), [(Axis(-2, 34), "0 s", "30 s"), (Axis(-0.21, 0.35), "-0.2 s", "0.3 s")]
)
def test_ticks_are_round(axis, first, last):
    ticks = [tick.title for tick in axis.ticks()]
    assert (ticks[0], ticks[-1]) == (first, last)


def test_a_wave_draws_two_lines_over_the_requests():
    assert [(rule.kind, rule.x) for rule in outer_rules(wave(25), HUNDRED_SECONDS)] == [("notice", 0), ("kill", 54)]


def test_one_lost_request_shows_among_a_million():
    pieces = [replace(piece, ok=10_000, failed=int(piece.at == 5)) for piece in traffic()]
    _, lost, _ = strips(pieces, HUNDRED_SECONDS)
    [bar] = lost.bars
    assert (bar.kind, bar.x) == ("failed", 5)
    assert bar.height > 50


def test_latency_has_a_log_scale():
    *_, latency = strips([replace(traffic()[0], median_s=0.01, slowest_s=10)], Axis(-2, 0))
    assert [label for _, label in latency.levels] == ["10 ms", "100 ms", "1 s", "10 s"]
    assert (latency.bars[0].y, latency.bars[0].height) == (10, 80)


def test_latency_with_no_answer():
    *_, latency = strips([replace(traffic()[0], median_s=None, slowest_s=None)], Axis(-2, 0))
    assert (latency.scale, latency.bars) == ("no answers", [])


def test_the_page_stays_under_5_mb_whatever_the_pods_log():
    log = [LogLine(0, "app", "first failure", "failure"), *[LogLine(1, "app", '"' * 16_000)] * 300]
    result = wave(25)
    page = report_html(replace(result, pods=[replace(pod, log=log) for pod in result.pods]))
    assert len(page) < 5_000_000
    assert page.count(b"first failure") == 25


def test_a_gc_pause_lies_within_the_lane():
    [lane] = lanes(failing(pods=[undrained_pod()]), HUNDRED_SECONDS)
    assert [(span.x, span.width) for span in lane.spans if span.kind == "gc"] == [(8, 0.4), (9, 0.2)]


def test_the_deadline_is_drawn_unless_the_kill_stands_on_it():
    def rules(**kill):
        node = Node(name="spot-1", notice_at=0, deadline_at=30, **kill)
        return [(rule.kind, rule.x) for rule in lanes(passing(nodes=[node]), Axis(0, 30))[0].rules[1:]]

    assert rules(killed_at=15, killed_early=True) == [("kill", 50), ("deadline", 100)]
    assert rules() == [("deadline", 100)]
    assert rules(killed_at=30) == [("kill", 100)]

import io

import pytest
from msgspec.structs import replace
from rich.console import Console

from spot_chaos._util.text import seconds
from spot_chaos.history.facts import Place
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.judge.result import ControlResult, Jobs, LogLine, Node, Requests
from spot_chaos.report.terminal import plain_text, render, show
from support.results import drained_pod, failing, finding, inconclusive, passing, undrained_pod, wave


def said(result):
    return " ".join(plain_text(result).split())


def test_a_fail_leads_with_the_verdict_the_cause_and_the_fix():
    assert plain_text(failing()).splitlines()[:5] == [
        "FAIL gateway: 1 of 2 pods drained, 92 of 6,400 requests lost",
        "Deployment/gateway, grace 30 s, aws window 120 s, 1 node reclaimed",
        "",
        "error drain-gave-up: The process waited 4.5 s, then exited with 92 requests open.",
        "  Fix: Raise the hook's wait to 9 s.",
    ]


@pytest.mark.parametrize(
    "expected",
    [
        "k8s/gateway.yaml:17; see docs/faults.md#drain-gave-up",
        "gateway-7d9f8-broken exited-undrained 143 812 4.5 s 22.5 s 92 gateway-7d9f8-healthy drained",
        "gateway-7d9f8-broken 300 ms 3.1 s 3 s 4.5 s - 600 ms in 2",
        "gateway-7d9f8-broken in the drain closed reused 92",
        "+0.00 s notice on spot-1 +3.40 s eviction +6.40 s SIGTERM +6.45 s failure line"
        " +10.90 s exit 143, 22.5 s to spare, with no marker +12.50 s node killed 107.5 s early: its pods had ended",
        "6,400 sent, 6,308 ok, 92 lost (0 failed, 92 unanswered)",
        "first read the notice after 250 ms, and acted 50 ms later",
        "fits aws (120 s); too slow for gcp (5 s)",
        "Altered deployed into a fresh namespace",
        "14.5 s, of which 2 s overhead (*): deploy 2 s*, reclaim 12.5 s",
        "Last log lines of gateway-7d9f8-broken +6.45 s Graceful shutdown aborted +8.70 s task 22",
    ],
)
def test_a_fail_tells(expected):
    assert expected in said(failing())


def test_a_pass_is_short_and_has_no_log():
    text = plain_text(passing())
    assert text.startswith("PASS gateway: 1 of 1 pod drained, 0 of 6,400 requests lost, 22.5 s to spare\n")
    assert "+10.40 s  marker" in text
    assert "draining 812 tasks" not in text
    assert len(text.splitlines()) <= 24


def test_an_inconclusive_drill_shows_its_cause_and_no_empty_figures():
    assert said(inconclusive()) == (
        "INCONCLUSIVE drill: This drill proves nothing about the service"
        " warning harness-trouble: The cluster did not start. Fix: Run doctor. see docs/faults.md#harness-trouble"
    )


def test_25_pods_do_not_flood_it_yet_every_failed_one_is_named():
    result = wave(25)
    text = plain_text(result)
    assert len(text.splitlines()) < 70
    assert all(pod.name in text for pod in result.pods if pod.outcome != "drained")
    assert "drained 16 pods" in said(result)


def test_findings_past_the_first_few_are_only_named():
    text = said(failing(findings=[finding(kind=f"kind-{index}") for index in range(8)]))
    assert text.count("Fix:") == 6
    assert "Also, in report.html: kind-6, kind-7" in text


def test_retries_jobs_and_the_control_keep_their_raw_counts():
    text = said(
        failing(
            scenario=RecordedScenario(retries=2, allow_lost=1, report_only=True),
            findings=[finding(waived=True)],
            requests=Requests(sent=1000, ok=995, failed=2, resendable=3, lost_first_attempt=80),
            jobs=Jobs(accepted=50, finished=47, lost=3, done_twice=1),
            control=ControlResult(pods=2, drained=2, requests=Requests(sent=900, ok=900)),
        )
    )
    assert "3 resendable; 80 lost before retries, 2 after; 1 may be lost" in text
    assert "50 accepted, 47 finished, 3 lost, 1 done twice" in text
    assert "rolling update 2 of 2 pods drained and 0 of 900 requests lost;" in text
    assert "in the reclaim 2 of 1,000 requests lost (0.2%), 80 before retries" in text
    assert "waived drain-gave-up" in text
    assert "report only" in text


def test_waiting_jobs_and_the_stall_are_told_apart_from_lost_jobs():
    jobs = Jobs(accepted=50, finished=44, lost=3, done_twice=1, waiting=2, taken_over=4, stall_s=45.25)
    text = said(failing(jobs=jobs))
    assert "3 of 50 jobs lost, work stood still for 45.2 s" in text
    assert "3 lost, 2 still waiting, 1 done twice" in text
    assert "4 jobs stood still for up to 45.2 s" in text


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([(None, None)], "no read of the notice was seen"),
        ([(None, 12)], "no read of the notice was seen; acted 2 s after the notice"),
        ([(11, None)], "first read the notice after 1 s, and never acted"),
        ([(14, 12)], "first read the notice after 4 s, and acted 2 s after the notice"),
        ([(11, 13), (12, 15)], "first read the notice after 1 s to 2 s, and acted 2 s to 3 s later"),
        ([(11, 13), (None, None)], "acted 2 s later; never read it on 1 node; never acted on 1 node"),
    ],
)
def test_the_handler_is_timed_from_each_nodes_own_notice(times, expected):
    nodes = [Node(name="n", notice_at=10, deadline_at=40, first_read_at=read, acted_at=act) for read, act in times]
    assert f"{expected} Clouds" in said(passing(nodes=nodes))


def test_each_way_of_failing_gets_a_timeline():
    pods = [
        undrained_pod("a", outcome="killed-at-grace", exit_code=137, log=[]),
        undrained_pod("b", outcome="oom-killed", exit_code=137, log=[LogLine(1, "app", "x"), LogLine(2, "proxy", "y")]),
    ]
    text = said(failing(pods=pods))
    assert "SIGKILL at the end of grace, exit 137" in text
    assert "killed for lack of memory, exit 137" in text
    assert "It logged nothing." in text
    assert "[proxy] y" in text


def test_a_reclaim_with_no_notice_shows_none():
    node = Node(name="spot-1", notice_at=0, deadline_at=0, killed_at=0.04)
    pod = replace(
        drained_pod(outcome="killed-with-node"), evicted_at=None, signal_at=None, marker_at=None, exit_at=None
    )
    text = said(failing(scenario=RecordedScenario(no_notice=True), nodes=[node], pods=[pod]))
    assert "Timeline of gateway-7d9f8-healthy +0.04 s node killed at its deadline" in text
    assert "Handler" not in text


def test_a_terminal_gets_colour_but_the_assertion_message_never_does(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    screen = io.StringIO()
    Console(file=screen, color_system="standard", no_color=False).print(render(failing()))
    assert screen.getvalue().startswith("\x1b[1;31mFAIL")
    assert "\x1b" not in plain_text(failing())


def test_show_prints_the_report_and_then_the_annotations(monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    show(failing())
    *report, annotation = capsys.readouterr().out.splitlines()
    assert report == plain_text(failing()).splitlines()
    assert annotation.startswith("::error title=")


@pytest.mark.parametrize(
    ("value", "expected"),
    [(None, "-"), (0, "0 s"), (0.0002, "<1 ms"), (0.25, "250 ms"), (0.9999, "1 s"), (-2.04, "-2 s"), (300, "300 s")],
)
def test_seconds(value, expected):
    assert seconds(value) == expected


def test_a_loss_says_when_its_pod_was_only_inferred():
    losses = [replace(failing().losses[0], inferred=True), replace(failing().losses[0], pod=None, count=1)]
    text = said(failing(losses=losses))
    assert "gateway-7d9f8-broken (inferred from the times) in the drain closed reused 92 unknown in the drain" in text


def test_failing_fast_is_not_shown_as_the_drain_marker():
    assert "+10.40 s fail-fast marker" in said(failing(pods=[drained_pod(outcome="failed-fast")]))


def test_a_manifest_below_the_working_folder_is_named_from_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "; k8s/a.yaml:3;" in said(failing(findings=[finding(place=Place(f"{tmp_path}/k8s/a.yaml", 3))]))


def test_a_measured_process_has_no_node_and_no_handler():
    text = said(passing(workload=replace(passing().workload, kind="Process")))
    assert "Timeline of gateway-7d9f8-healthy +6.40 s SIGTERM" in text
    assert [word for word in ["node", "window", "Handler"] if word in text] == []

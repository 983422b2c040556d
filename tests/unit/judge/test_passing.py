"""What a pass needs beyond a clean exit: a marker where one is due, proof of a drain, good answers, and a recovery."""

import pytest

from spot_chaos.history import events as ev
from spot_chaos.judge import judge
from spot_chaos.report.data import junit_xml, report_json
from spot_chaos.report.markdown import markdown
from spot_chaos.report.page import report_html
from spot_chaos.report.terminal import plain_text
from support import faults
from support.histories import DOOMED, MAIN, REPLACEMENT, SURVIVOR, T0, History, healthy, workload
from support.judging import cause, first_finding, gist, judged


def silent(*ends, **options):
    """No marker. Requests that were open at the signal, at 6 s, end well at these times."""
    drill = History(spring=False, **options).evict().signal().exit(max((6.02, *ends)) + 0.01, 0).kill_node()
    for end in ends:
        drill.request(5.9, end, reused=True)
    return drill


def test_a_service_with_no_marker_passes_and_is_offered_its_last_line():
    result = judged(silent(6.2, 6.3, 6.4).log(6.4, "bye"))
    assert (result.verdict, result.findings) == ("pass", [])
    assert '"bye"' in result.why_not_checked["marker"]
    assert "no marker checked" in plain_text(result).splitlines()[0]


@pytest.mark.parametrize(
    "line",
    [
        " :: Spring Boot ::                (v4.2.0)",
        "o.s.b.w.embedded.tomcat.TomcatWebServer  : Tomcat started on port 8080 (http) with context path ''",
        '{"message":"Netty started on port 8080 (http)"}',
        "Started Orders in 1.9 seconds (JVM running for 2.4)",
    ],
)
def test_spring_boot_needs_its_marker(line):
    assert cause(silent(6.2, 6.3, 6.4).log(-13, line)) == ("fail", "lost-marker")
    assert gist(silent(6.2, 6.3, 6.4, no_marker=True).log(-13, line)) == ("pass",)


def test_a_named_marker_is_required_and_is_found_through_colours():
    drill = silent(6.2, 6.3, 6.4, marker="drain complete")
    assert cause(drill) == ("fail", "lost-marker")
    assert gist(drill.log(6.4, "\x1b[1mdrain\x1b[0m \x1b[32mcomplete\x1b[0m")) == ("pass",)


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [((6.1, 6.1, 6.1), "pass"), ((8.1,), "pass"), ((6.3, 6.3), "inconclusive"), ((6.01,) * 50, "inconclusive")],
)
def test_a_drain_is_proved_by_more_than_luck(ends, verdict):
    assert gist(silent(*ends)) == (verdict, *["unproven-drain"] * (verdict != "pass"))


def test_answers_that_a_slow_client_read_after_the_exit_prove_nothing():
    drill = silent()
    for _ in range(9):
        drill.request(5.9, 6.3, reused=True)
    assert gist(drill) == ("inconclusive", "unproven-drain")


def test_an_unproven_drain_passes_with_a_marker_or_with_no_connection_left():
    for drill in (silent(6.01).log(6.02, "shutdown finished"), silent()):
        result = judged(drill)
        assert gist(drill) == ("pass", "drain-not-exercised")
        assert ("drain" in result.not_checked, result.clouds) == (True, [])


def test_retries_do_not_make_a_drain_of_none():
    drill = faults.no_drain(spring=False, retries=1).request(7.1, 7.5, pod=SURVIVOR, attempt=1)
    assert cause(drill) == ("fail", "no-drain")


def test_without_ports_the_connections_that_ended_with_the_pod_prove_its_drain():
    assert gist(silent(6.2, 6.3, 6.4, attribution="connections")) == ("pass",)
    assert gist(silent(6.01, attribution="connections")) == ("inconclusive", "unproven-drain")


def test_clean_close_frames_prove_a_drain():
    drill = silent(6.01, protocol="websocket").add(1, ev.Connection(port=9, pod=DOOMED), "conntrack")
    assert gist(drill.add(6.01, ev.SocketClosed(port=9, opened=T0 + 1, code=1001), "load")) == ("pass",)


def test_only_the_protocol_says_what_may_be_resent_on_http2():
    assert gist(healthy(protocol="http2").request(7.5, 8, "closed", reused=True, resendable=True)) == ("pass",)
    assert judged(healthy(protocol="http2").request(7.99, 8, "closed", reused=True)).verdict == "fail"


def test_a_redirect_is_ok_only_if_the_baseline_got_one():
    def redirected(**options):
        return healthy(**options).request(6.5, 6.51, status=302, reused=True)

    assert cause(redirected()) == ("fail", "rejects-while-draining")
    assert gist(redirected().request(-2, -1.9, status=302)) == gist(redirected(expect_status=[200, 302])) == ("pass",)
    assert gist(redirected(locustfile="users.py").request(9, 9.1, status=302, pod=SURVIVOR)) == ("pass",)


@pytest.mark.parametrize(
    ("baseline", "last", "lost"),
    [
        ([2000] * 5, [2000, 2000, 2000], 0),
        ([2000] * 5, [700], 1),
        ([1900, 2000, 2100], [1950, 2050, 1890], 0),
        ([1900, 2000, 2100], [300, 900, 1950], 3),
    ],
)
def test_an_answer_with_no_length_is_compared_with_the_baseline(baseline, last, lost):
    drill = silent()
    for length in baseline:
        drill.request(-2.5, -1, unsized=length + 1)
    for length in last:
        drill.request(4, 6.03, unsized=length + 1)
    result = judged(drill)
    assert (result.requests.lost, cause(drill) == ("fail", "no-drain")) == (lost, lost > 0)


def test_a_stream_that_ends_by_itself_needs_grace_and_not_ending():
    drill = History().evict().signal().force_kill(33).request(-2, 33, "cut", streaming=True).kill_node(35)
    finding = first_finding(drill.request(-2, 38, pod=SURVIVOR, streamed=True))
    assert (finding.kind, "needs grace of 73 s" in finding.fix) == ("grace-overrun", True)


@pytest.mark.parametrize(
    ("programs", "runtime"), [(["billing", "go"], "Go"), (["sh", "node"], "Node.js"), (["x"], None)]
)
def test_the_fix_fits_the_runtime(programs, runtime):
    drill = faults.no_drain(spring=False)
    result = judged(drill.add(-1, ev.MainProcess(pod=DOOMED, container=MAIN, name="x", catches=[], programs=programs)))
    assert (result.runtime, "Spring" in result.findings[0].fix) == (runtime, False)
    assert ("Shutdown" in result.findings[0].fix) == (runtime == "Go")


def test_a_shell_below_an_init_swallows_the_signal():
    process = ev.MainProcess(pod=DOOMED, container=MAIN, name="tini", catches=[], programs=["tini", "sh", "java"])
    drill = History().add(-1, process).evict().signal().force_kill(33).kill_node(35)
    assert cause(drill.request(32.5, 32.6, reused=True)) == ("fail", "signal-swallowed")


def test_a_recovery_is_timed_and_shown():
    result = judged(healthy().replace())
    assert (result.verdict, result.recovery_s, result.recovered_at, result.outage_s) == ("pass", 9, 12, 0)
    assert "recovery" not in result.not_checked
    assert "+12.00 s  the workload is whole again" in plain_text(result)


def test_the_outage_runs_from_the_last_pods_signal_until_another_is_ready():
    assert judged(faults.capacity_gap()).outage_s == 7


def test_a_replacement_that_got_no_work_is_not_checked():
    assert REPLACEMENT in judged(healthy().replace(served=False)).why_not_checked["recovery"]


def test_a_recovery_that_the_drill_or_the_machine_spoiled_is_no_fail():
    emptied = faults.no_recovery().without(ev.Deployed).add(-20, ev.Deployed(workload=workload(), emptied_volumes=True))
    assert gist(emptied) == ("inconclusive", "harness-trouble")
    assert gist(healthy().replace(ready_at=None).pressure(0, 30)) == ("inconclusive", "starved-machine")


@pytest.mark.parametrize(
    ("cpu", "expected"), [(0.5, ("fail", "capacity-gap")), (1, ("inconclusive", "starved-machine"))]
)
def test_a_survivor_that_misses_its_probes_is_blamed_only_on_a_quiet_machine(cpu, expected):
    drill = healthy().endpoints(5).endpoints(9, SURVIVOR).request(8.5, 8.51, "refused", pod=None)
    assert gist(drill.pressure(-5, 20, cpu=cpu)) == expected


@pytest.mark.parametrize(("cpu", "verdict"), [(0.5, "fail"), (0.9, "inconclusive")])
@pytest.mark.parametrize(("end", "outcome"), [(6.02, {"error": "status", "status": 400}), (6.4, {"error": "closed"})])
def test_a_race_that_contention_widens_is_our_trouble(cpu, verdict, end, outcome):
    assert judged(healthy().request(6.01, end, reused=True, **outcome).pressure(0, 20, cpu=cpu)).verdict == verdict


def test_answers_that_get_many_times_slower_are_a_warning():
    drill = healthy()
    for _ in range(3):
        drill.request(-2.5, -2.4).request(9, 12, pod=SURVIVOR)
    assert gist(drill) == ("pass", "slow-answers")


def test_every_report_of_a_pass_says_what_was_not_checked():
    result = judged(healthy().replace())
    assert result.not_checked == ["bodies", "background-work", "way-in"]
    for report in (plain_text, markdown, report_html, junit_xml, report_json):
        assert "outlives its request" in " ".join(str(report(result)).split())


def test_one_history_can_hold_several_workloads():
    events = healthy().request(9, 9.1, "cut", pod=SURVIVOR).events()
    for event in events:
        event.of = "other" if getattr(event, "id", None) == 7 else "web"
    assert (judge(events).verdict, judge(events, workload="web").verdict) == ("fail", "pass")

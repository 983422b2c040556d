import pytest

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container, DisruptionBudget
from spot_chaos.judge.kinds import FAULTS
from support import faults
from support.faults import FAULTY, PROXY, REFUSAL, dies_serving
from support.histories import (
    APP,
    DOOMED,
    MAIN,
    NODE,
    PLACES,
    REPLACEMENT,
    SURVIVOR,
    History,
    gave_up,
    healthy,
    workload,
)
from support.judging import cause, first_finding, gist, judged

BLAMED = {"capacity-gap": [], "slow-answers": [], "no-recovery": [REPLACEMENT], "cold-replacement": [REPLACEMENT]}


def test_every_fault_has_a_history():
    assert set(FAULTY) == set(FAULTS)


@pytest.mark.parametrize("attribution", ["ports", "connections", "none"])
@pytest.mark.parametrize("kind", sorted(set(FAULTS) - {"unexplained-loss"}))
def test_a_fault_is_the_only_error_and_explains_all_that_was_lost(kind, attribution):
    if kind == "backlog-dropped" and attribution != "ports":  # a proxy on the way hides which requests were read
        assert cause(FAULTY[kind](attribution=attribution)) == ("fail", "no-drain")
        return
    result = judged(FAULTY[kind](attribution=attribution))
    assert result.verdict == "fail"
    assert [finding.kind for finding in result.findings if finding.severity == "error"] == [kind]
    finding = result.findings[0]
    assert (finding.kind, finding.requests) == (kind, result.requests.lost)
    assert finding.evidence
    assert finding.pods == BLAMED.get(kind, [DOOMED])


@pytest.mark.parametrize("kind", sorted(set(FAULTS) - {"slow-answers", "stale-upstream"}))
def test_busy_cpus_soften_no_fault_but_slowness(kind):
    assert cause(FAULTY[kind]().pressure(-5, 45, cpu=1.0, stall=0.1)) == ("fail", kind)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_waived_fault_passes_with_its_raw_counts(kind):
    result = judged(FAULTY[kind](waive=kind))
    assert (result.verdict, result.requests) == ("pass", judged(FAULTY[kind]()).requests)
    assert (result.findings[0].kind, result.findings[0].severity, result.findings[0].waived) == (kind, "warning", True)


@pytest.mark.parametrize(
    ("kind", "setting", "words"),
    [
        (
            "grace-overrun",
            "grace",
            "preStop 3 s + a drain of more than 27 s needs grace of 60 s or more; you have 30 s",
        ),
        ("window-overrun", "grace", "fail fast within 22 s of the stop signal, with grace of 26 s; you have 300 s"),
        ("signal-swallowed", "command", "`exec`"),
        ("eviction-blocked", "pdb", "web-pdb held web-a for 27 s of the 30 s window"),
        ("endpoint-race", "prestop", "lifecycle.preStop.sleep.seconds: 3"),
        ("broken-prestop", "prestop", "The stop signal came after 0.1 s"),
        ("oom-killed", "memory", "256Mi"),
        ("capacity-gap", "replicas", "no ready pod for 10 s"),
        ("sidecar-died-first", "sidecar", "Make proxy a native sidecar"),
        ("drain-gave-up", "workload", "after 5 s, with 3 requests still open"),
        ("accepted-work-lost", "workload", "1 job that no pod finished: j2"),
        ("notice-missed", None, "GET /spot/instance-action answered 401 (3 times)"),
    ],
)
def test_a_finding_speaks_in_the_users_numbers(kind, setting, words):
    finding = first_finding(FAULTY[kind]())
    assert words in f"{finding.summary} {finding.fix}"
    assert finding.place == PLACES.get(setting)


def test_the_root_cause_comes_first_and_each_loss_is_explained_once():
    drill = gave_up().request(6.5, 6.51, "status", reused=True).request(9, 9.1, "cut", pod=SURVIVOR)
    found = [(finding.kind, finding.requests) for finding in judged(drill).findings]
    assert found == [("drain-gave-up", 3), ("rejects-while-draining", 1), ("unexplained-loss", 1)]


@pytest.mark.parametrize(
    ("at", "reused", "kind"),
    [
        (6.03, True, "rejects-while-draining"),
        (6.03, False, "unexplained-loss"),
        (4.0, True, "unexplained-loss"),
    ],
)
def test_tomcats_400_as_it_pauses_is_a_loss_with_a_name(at, reused, kind):
    result = judged(healthy().request(at, at + 0.02, "status", status=400, reused=reused))
    assert (result.verdict, result.findings[0].kind) == ("fail", kind)
    assert ("Tomcat" in result.findings[0].summary) == (kind == "rejects-while-draining")


def test_on_gcp_more_grace_is_no_fix():
    finding = first_finding(History(cloud="gcp").evict(0.2, grace=15).signal(3.2).force_kill(15.2).kill_node(17))
    assert finding.kind == "window-overrun"
    assert "More grace is no fix: gcp gives a pod 15 s" in finding.fix


def test_a_wait_that_fits_the_grace_asks_for_no_more():
    assert "Your grace of 120 s leaves 117 s" in first_finding(gave_up(app=workload(grace_s=120))).fix


@pytest.mark.parametrize(
    ("name", "catches", "serves_on", "kind"),
    [
        ("python3", [2], False, "signal-swallowed"),
        ("java", [2, 15], False, "grace-overrun"),
        ("java", [2, 15], True, "keep-alive-holds-drain"),
        ("tini", [], False, "grace-overrun"),
        ("bash", [15], False, "grace-overrun"),
        ("bash", [15], True, "signal-swallowed"),
    ],
)
def test_whether_pid_1_heard_the_signal(name, catches, serves_on, kind):
    drill = History().add(-1, ev.MainProcess(pod=DOOMED, container=MAIN, name=name, catches=catches))
    drill.evict().signal().force_kill(33).kill_node(35)
    if serves_on:
        drill.request(32.5, 32.6, reused=True)
    assert cause(drill) == ("fail", kind)


def test_a_shell_whose_child_began_to_drain_swallowed_nothing():
    assert cause(faults.signal_swallowed().log(6.1, "Commencing graceful shutdown")) == ("fail", "grace-overrun")


def test_a_hook_that_outlasts_the_window():
    finding = first_finding(History(window=5).evict().kill_node(5))
    assert finding.kind == "window-overrun"
    assert "still in its preStop hook" in finding.summary


@pytest.mark.parametrize(("evicted_at", "kind"), [(23, "eviction-blocked"), (4, "window-overrun")])
def test_a_budget_is_the_cause_only_where_it_used_up_the_window(evicted_at, kind):
    drill = History(window=30).add(3, ev.Eviction(pod=DOOMED, status=429, message=REFUSAL), "handler")
    assert cause(drill.evict(evicted_at).signal(evicted_at + 3).kill_node(30)) == ("fail", kind)


def test_a_budget_that_waits_for_slow_replacements_asks_for_capacity():
    assert "spare capacity" in first_finding(faults.eviction_blocked(allowed=1)).fix


def test_a_users_handler_that_taints_but_cannot_evict_is_blocked_by_the_budget():
    app = workload(disruption_budgets=(DisruptionBudget(name="web-pdb", evictions_allowed=0),))
    assert cause(dies_serving(History(app=app, handler="none").noticed())) == ("fail", "eviction-blocked")


@pytest.mark.parametrize(
    ("drill", "words"),
    [
        (History(handler="none"), "Nothing read the node's metadata"),
        (History(handler="none").noticed(2), "The notice was read after 2 s"),
        (History(no_notice=True), f"{NODE} died with no notice"),
        (History(window=2), "The 2 s window was over before"),
    ],
)
def test_the_ways_to_miss_a_notice(drill, words):
    finding = first_finding(dies_serving(drill))
    assert (finding.kind, finding.severity, finding.requests) == ("notice-missed", "error", 2)
    assert words in finding.summary


def test_a_failed_hook_that_lost_nothing_is_a_warning():
    warning = ev.PodWarning(pod=DOOMED, reason="FailedPreStopHook", message="failed")
    assert gist(healthy().add(3.1, warning)) == ("pass", "broken-prestop")


def test_a_hook_cut_short_is_broken_even_without_its_event():
    assert cause(faults.broken_prestop().without(ev.PodWarning)) == ("fail", "broken-prestop")


def test_a_reset_in_the_listeners_queue_is_no_false_marker():
    assert gist(faults.endpoint_race().request(3.09, 4.1, "closed")) == ("fail", "endpoint-race")


def test_a_pod_that_stays_an_endpoint_needs_no_longer_sleep():
    drill = History().evict(ready=(DOOMED, SURVIVOR)).drain().request(7, 7.01, "refused").kill_node()
    assert "publishNotReadyAddresses" in first_finding(drill).fix


def test_a_log_shipper_that_ends_first_is_not_blamed():
    drill = History(app=workload(containers=(Container(name=MAIN), PROXY))).evict().drain(3.1).kill_node()
    drill.signal(3.1, container="proxy").exit(3.15, 0, container="proxy").request(3.3, 3.31, "refused")
    assert gist(drill) == ("fail", "endpoint-race")


def test_a_proxy_that_outlives_the_service_answers_for_it():
    drill = (
        healthy(app=workload(containers=(APP, PROXY))).signal(12, container="proxy").exit(12.1, 0, container="proxy")
    )
    finding = first_finding(drill.request(9, 9.01, "status", status=502, reused=True))
    assert finding.kind == "sidecar-died-first"
    assert "app ended 4.1 s before proxy" in finding.summary


def test_a_sidecar_that_died_first_is_named_where_the_services_end_was_not_seen():
    drill = faults.sidecar_died_first().without(ev.Exit, container=MAIN).without(ev.NodeKill)
    assert "proxy ended before app" in first_finding(drill).summary


def test_containers_that_die_with_their_node_have_one_cause():
    drill = History(app=workload(containers=(APP, PROXY)), window=20).evict().signal().signal(container="proxy")
    assert gist(drill.request(5, 25, "timeout").kill_node(20)) == ("fail", "window-overrun")


def test_survivors_that_refuse_the_extra_load():
    finding = first_finding(healthy().request(5, 5.01, "status", pod=SURVIVOR))
    assert (finding.kind, finding.pods) == ("capacity-gap", [SURVIVOR])


def test_a_client_that_times_out_on_a_good_drain_is_no_guess():
    assert gist(healthy().request(-2.9, 7.1, "timeout")) == ("fail", "unexplained-loss")


def test_requests_dropped_well_before_the_marker_mean_that_the_drain_gave_up():
    assert gist(gave_up().without(ev.Exit).log(12, "shutdown finished").exit(12.1)) == ("fail", "drain-gave-up")


def test_without_markers_dropped_requests_still_name_their_cause():
    result = judged(faults.no_drain(no_marker=True))
    assert (result.verdict, result.pods[0].outcome, result.findings[0].kind) == ("fail", "exited-undrained", "no-drain")


def test_a_process_that_drops_its_connections_and_lingers_has_no_drain():
    assert cause(faults.no_drain().without(ev.Exit).exit(9)) == ("fail", "no-drain")


def test_a_stream_is_not_the_cause_where_ordinary_requests_were_open_too():
    assert cause(faults.stream_holds_drain().request(5, 11.1, "closed")) == ("fail", "drain-gave-up")


def test_a_stream_that_holds_the_drain_until_the_kill():
    drill = History().evict().signal().force_kill(33).request(-9, 33, "cut", streaming=True).kill_node(35)
    assert cause(drill) == ("fail", "stream-holds-drain")


@pytest.mark.parametrize(
    ("drill", "kind"),
    [
        (
            faults.lost_marker(waive="lost-marker").request(7.9, 8, "closed", reused=True, idempotent=False),
            "keep-alive-cut",
        ),
        (faults.bad_exit(waive="bad-exit").request(5, 8, "closed", reused=True), "false-marker"),
        (faults.no_drain(waive="no-drain").request(9, 9.1, "cut", pod=SURVIVOR), "unexplained-loss"),
    ],
)
def test_a_waiver_covers_only_what_its_kind_explains(drill, kind):
    assert cause(drill) == ("fail", kind)


def test_a_pod_that_drops_its_open_work_and_serves_on_gave_up_its_drain():
    drill = History().evict().signal().exit(9.5).kill_node()
    drill.request(5.5, 7.2, "closed", reused=True).request(8.8, 9.2, reused=True)
    assert cause(drill) == ("fail", "drain-gave-up")


@pytest.mark.parametrize(("closed_at", "verdict"), [(8, "fail"), (7, "inconclusive")])
def test_busy_cpus_do_not_excuse_an_exit_under_requests_that_came_after_the_signal(closed_at, verdict):
    drill = healthy().pressure(-5, 45, cpu=0.9)
    for held_s in (0.1, 0.3, 0.35, 0.4):
        drill.request(closed_at - held_s, closed_at, "closed", reused=True)
    assert judged(drill).verdict == verdict


def test_a_failure_line_at_the_signal_is_no_drain_that_was_given_up():
    drill = History(spring=False, failure_line="forced").evict().signal().log(6.1, "forced").exit(6.2, 0).kill_node()
    for start in (5.6, 5.7, 5.9, 5.95):
        drill.request(start, 6.1, "status", reused=True)
    assert [(each.kind, each.requests) for each in judged(drill).findings] == [("work-cancelled", 4)]


@pytest.mark.parametrize(("attribution", "kind"), [("connections", "capacity-gap"), ("ports", "unexplained-loss")])
def test_behind_a_port_forwarder_a_connection_that_no_pod_accepts_hangs(attribution, kind):
    drill = History(attribution=attribution).evict(ready=()).drain().kill_node().endpoints(18, SURVIVOR)
    assert cause(drill.request(14, 17, "timeout", pod=None)) == ("fail", kind)


def test_behind_a_port_forwarder_a_connection_to_a_pod_that_has_gone_hangs():
    drill = healthy(attribution="connections", routing_lag=6).request(8.5, 11.5, "timeout", pod=None)
    assert cause(drill) == ("fail", "endpoint-race")

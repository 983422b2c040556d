import pytest

from spot_chaos.history import events as ev
from support import faults
from support.faults import FAULTY, dies_serving
from support.histories import DOOMED, MAIN, SURVIVOR, History, drop, gave_up, healthy, workload
from support.judging import cause, first_finding, gist, judged

LOG = ev.log_source(DOOMED, MAIN)


def test_no_pod_on_the_doomed_node():
    assert gist(healthy().without(ev.PodPlaced, pod=DOOMED)) == ("inconclusive", "no-doomed-pod")


def idle(**options):
    return History(traffic=False, **options).evict().signal().log(7, "shutdown finished").exit(8).kill_node()


def test_no_traffic():
    assert gist(idle()) == gist(idle(no_load=True)) == ("inconclusive", "no-traffic")


@pytest.mark.parametrize("attribution", ["ports", "connections"])
def test_traffic_that_only_survivors_got(attribution):
    assert gist(idle(attribution=attribution).request(7, 7.1, pod=SURVIVOR)) == ("inconclusive", "no-traffic")


def test_a_pooled_connection_from_the_warm_up_is_traffic():
    assert judged(idle().request(1, 7, reused=True)).verdict == "pass"


def test_without_attribution_the_pod_must_have_been_ready():
    assert gist(healthy(attribution="none")) == ("pass",)
    assert gist(healthy(attribution="none").endpoints(-5, SURVIVOR)) == ("inconclusive", "no-traffic")


def test_load_that_ended_before_the_reclaim():
    assert cause(idle().request(-2, -1)) == ("inconclusive", "no-traffic")


def test_errors_before_the_notice_void_the_losses_but_not_a_kill():
    assert gist(faults.endpoint_race().request(-2, -1, "status")) == ("inconclusive", "errors-before-notice")
    assert gist(faults.grace_overrun().request(-2, -1, "status")) == ("fail", "grace-overrun", "errors-before-notice")


def test_the_load_generators_own_errors():
    assert gist(healthy().request(7, 7, "client", pod=None)) == ("inconclusive", "harness-trouble")


@pytest.mark.parametrize(("at", "verdict"), [(5, "inconclusive"), (12.5, "inconclusive"), (13.5, "fail")])
def test_nothing_counts_from_just_before_a_trouble(at, verdict):
    result = judged(gave_up().add(at, ev.Trouble(message="the API server is gone")))
    assert result.verdict == verdict
    assert "the API server is gone" in result.findings[verdict == "fail"].summary


def test_a_late_trouble_is_still_no_pass():
    assert gist(healthy().add(25, ev.Trouble(message="the disk is full"))) == ("inconclusive", "harness-trouble")


@pytest.mark.parametrize(
    ("events", "words"),
    [
        (drop(healthy().events(), ev.Closed), "the history breaks off"),
        (drop(healthy().events(), ev.End, src="load"), "load has no end"),
        (drop(healthy().events(), ev.Event, src="conntrack"), "conntrack is missing"),
        (drop(healthy().events(), ev.Log, text="shutdown finished"), f"{LOG} lacks 1 of its 3 events"),
        ([*healthy().events(), healthy().events()[1]], "drill repeats events"),
        ([*healthy().events(), ev.Pressure(t=1, src="load", n=99, cpu_busy=0, stall_s=0)], "goes on after its end"),
        (healthy().add(9, ev.RequestStart(id=99), "load").events(), "1 request without both a start and an outcome"),
        (healthy().without(ev.NodeKill).events(), "spot-1 was never killed"),
        (healthy().without(ev.Steady).events(), "the warm-up never ended"),
        (healthy().without(ev.Notice).events(), "no notice was given"),
        (healthy().without(ev.Exit).events(), "app of web-a was not seen to end"),
        (healthy().events()[:1], "nothing was deployed"),
    ],
)
def test_missing_evidence_is_named(events, words):
    assert cause(events) == ("inconclusive", "evidence-gap")
    assert words in first_finding(events).summary


def test_a_log_that_was_never_announced_is_missing():
    drill = healthy(no_marker=True).without(ev.Log, pod=DOOMED)
    del drill.sources[LOG]
    assert f"{LOG} is missing" in first_finding(drill).summary


def test_an_absence_proves_nothing_unless_its_source_is_whole():
    assert judged(drop(faults.lost_marker().events(), ev.End, src=LOG)).verdict == "inconclusive"
    assert judged(drop(faults.window_overrun().events(), ev.End, src="runtime")).verdict == "inconclusive"


@pytest.mark.parametrize("source", ["load", "conntrack", ev.log_source(SURVIVOR, MAIN)])
@pytest.mark.parametrize("kind", ["lost-marker", "window-overrun", "endpoint-race"])
def test_a_gap_elsewhere_leaves_a_fail(kind, source):
    assert cause(drop(FAULTY[kind]().events(), ev.End, src=source)) == ("fail", kind)


@pytest.mark.parametrize("kind", ["grace-overrun", "oom-killed", "false-marker", "stream-holds-drain"])
def test_what_was_seen_stays_a_fail_where_the_history_breaks_off(kind):
    assert cause(drop(drop(FAULTY[kind]().events(), ev.End), ev.Closed)) == ("fail", kind)


def test_a_built_in_handler_that_evicts_late_or_never_is_our_trouble():
    assert gist(dies_serving(History(window=30))) == ("inconclusive", "harness-trouble")
    assert cause(dies_serving(History(window=30).evict(25).signal(28))) == ("inconclusive", "harness-trouble")


def stalled(drill, start, end):
    return drill.pressure(start, end, stall=0.8)


def slow_answer(**options):
    return healthy(**options).request(4, 14, "timeout", pod=SURVIVOR)


def test_a_timeout_is_the_machines_where_it_stalled_or_had_no_cpu_left():
    assert cause(slow_answer().pressure(0, 20, cpu=0.7)) == ("fail", "capacity-gap")
    assert gist(slow_answer().pressure(0, 20, cpu=1.0)) == ("inconclusive", "starved-machine")
    late_loop = ev.LoadStatus(sent=1, lost=0, open=1, stall_s=6)
    assert gist(slow_answer().add(12, late_loop, "load")) == ("inconclusive", "starved-machine")
    assert judged(slow_answer(allow_lost=1).pressure(0, 20)).verdict == "pass"


def test_a_stall_that_several_processes_report_counts_once():
    drill = slow_answer()
    for worker in range(4):
        drill.add(12 + worker / 100, ev.LoadStatus(sent=1, lost=0, open=1, stall_s=1), f"worker-{worker}")
    assert judged(drill).verdict == "fail"


@pytest.mark.parametrize("kind", ["grace-overrun", "window-overrun", "drain-gave-up"])
def test_running_out_of_time_on_a_stalled_machine_proves_nothing(kind):
    assert gist(stalled(FAULTY[kind](), 5, 30)) == ("inconclusive", "starved-machine")
    assert cause(stalled(FAULTY[kind](), 7, 8)) == ("fail", kind)


@pytest.mark.parametrize("kind", ["signal-swallowed", "no-drain", "lost-marker", "endpoint-race", "eviction-blocked"])
def test_stalls_do_not_explain_what_is_no_matter_of_time(kind):
    assert cause(stalled(FAULTY[kind](), 0, 40)) == ("fail", kind)


def test_a_stall_with_no_loss_is_a_pass():
    assert gist(stalled(healthy(), 0, 20)) == ("pass",)


def test_a_connection_routed_long_after_the_lag_is_our_trouble():
    assert gist(healthy().request(7, 7.01, "refused")) == ("inconclusive", "starved-machine")


def test_the_routing_lag_counts_from_a_slow_kubelets_start():
    drill = History(app=workload(containers=(faults.NO_HOOK,))).evict().drain(6).kill_node()
    assert gist(drill.request(6.9, 6.91, "refused")) == ("fail", "endpoint-race")


def test_late_routing_excuses_no_request_that_the_pod_had_taken_on():
    assert gist(healthy().request(5.5, 8, "closed")) == ("fail", "false-marker")


def test_a_stalled_client_may_have_sent_after_the_signal():
    drill = healthy().request(5.9, 6.3, "closed", reused=True)
    assert judged(drill).verdict == "fail"
    assert judged(drill.add(6.5, ev.LoadStatus(sent=1, lost=0, open=1, stall_s=0.4), "load")).verdict == "inconclusive"


@pytest.mark.parametrize(("cpu", "verdict"), [(0.5, "fail"), (0.9, "inconclusive")])
def test_busy_cpus_stretch_the_race_of_a_request_sent_after_the_signal(cpu, verdict):
    drill = healthy().request(6.05, 6.55, "closed", reused=True)
    assert gist(drill.pressure(-5, 20, cpu=cpu))[0] == verdict


@pytest.mark.parametrize(("cpu", "verdict"), [(0.5, "fail"), (0.9, "inconclusive")])
def test_a_connection_that_busy_cpus_routed_late_is_not_the_pods_fault(cpu, verdict):
    drill = healthy(routing_lag=2).request(5.7, 6.1, "closed", unread=True)
    assert gist(drill.pressure(-5, 20, cpu=cpu))[0] == verdict

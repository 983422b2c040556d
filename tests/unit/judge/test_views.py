from spot_chaos.history import events as ev
from spot_chaos.judge.result import ControlResult, Node, Pause, PhaseTime, Requests, TimeSpent
from support import faults
from support.histories import DOOMED, NODE, SURVIVOR, T0, History, gave_up, healthy, workload
from support.judging import cause, gist, judged


def test_where_the_time_went():
    result = judged(healthy().add(-5, ev.Phase(name="deploy", seconds=4, overhead=False)))
    (pod,) = result.pods
    assert pod.stages == TimeSpent(detection_s=0.1, eviction_wait_s=2.9, prestop_s=3, drain_s=1.9, cleanup_s=0.1)
    assert (pod.evicted_at, pod.signal_at, pod.marker_at, pod.exit_at, pod.grace_ends_at) == (3, 6, 7.9, 8, 33)
    assert (pod.shutdown_s, pod.margin_s, pod.exit_code) == (2, 25, 143)
    assert result.nodes == [
        Node(name=NODE, notice_at=0, deadline_at=300, first_read_at=0.1, acted_at=0.2, killed_at=15, killed_early=True)
    ]
    assert result.phases == [PhaseTime(name="deploy", seconds=4, overhead=False)]


def test_the_margin_runs_to_the_earlier_kill():
    assert judged(healthy(window=20)).pods[0].margin_s == 12
    assert judged(faults.grace_overrun()).pods[0].margin_s == 0
    assert judged(faults.window_overrun()).pods[0].margin_s is None


def test_gc_pauses_within_the_shutdown():
    drill = healthy().log(-1, "[0.6s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 6M->3M(64M) 7.368ms")
    drill.log(7, "[1.8s][info][gc] GC(3) Pause Full (System.gc()) 10M->4M(20M) 500,000ms")
    drill.log(7.25, "[1.9s][info][gc,phases] GC(4) Y: Pause Mark Start 250.000ms")
    drill.log(7.5, "[2.0s][info][gc] GC(5) Concurrent Mark Cycle 30.000ms")
    assert judged(drill).pods[0].gc_pauses == [Pause(6.5, 0.5), Pause(7, 0.25)]


def test_the_log_keeps_its_last_lines_and_the_marker():
    drill = healthy()
    for number in range(1000):
        drill.log(7.95, f"closing {number}")
    log = judged(drill).pods[0].log
    assert (len(log), log[0].role, log[1].text, log[-1].text) == (201, "marker", "closing 800", "closing 999")


def fits(drill):
    return {fit.cloud: fit.fits for fit in judged(drill).clouds}


def test_which_clouds_the_chain_fits():
    slow = History(app=workload(grace_s=90)).evict().drain(seconds=40).kill_node(50)
    assert [cloud for cloud, fit in fits(slow).items() if not fit] == ["azure", "gcp"]
    assert all(fits(healthy()).values())


def test_a_drain_that_was_cut_short_only_rules_clouds_out():
    assert fits(faults.grace_overrun()) == {"azure": False, "gcp": False}


def test_slices_cover_every_judged_attempt():
    slices = judged(gave_up().request(-9, 7).request(7, 7.5, "status").request(900, 901, pod=SURVIVOR)).traffic
    assert (slices[0].at, slices[1].at, slices[-1].at) == (-3, 2, 897)
    assert [sum(getattr(each, name) for each in slices) for name in ("ok", "failed", "unanswered")] == [5, 1, 3]
    assert (slices[0].median_s, slices[0].slowest_s) == (0.1, 16)


def wave(**options):
    drill = History(window=30, nodes=2, **options).evict().drain().kill_node()
    drill.pod("web-c", "spot-2").notice(10, "spot-2").evict(13, "web-c", node="spot-2")
    return drill.signal(16, "web-c").kill_node(40, "spot-2")


def finish(drill):
    return drill.log(35, "shutdown finished", "web-c").exit(35.1, pod="web-c").request(36, 37, pod=SURVIVOR)


def test_each_node_of_a_wave_has_its_own_notice_and_deadline():
    result = judged(finish(wave()).request(15, 30, pod="web-c"))
    assert (result.verdict, result.findings) == ("pass", [])
    assert [(pod.notice_at, pod.margin_s, pod.in_flight_at_signal) for pod in result.pods] == [(0, 22, 3), (10, 4.9, 1)]


def test_a_marker_from_before_its_own_nodes_notice_does_not_count():
    assert cause(wave().log(9, "shutdown finished", "web-c").exit(17, pod="web-c")) == ("fail", "lost-marker")


def test_another_pods_signal_makes_nothing_resendable():
    assert judged(finish(wave()).request(15, 35.1, "closed", pod="web-c", reused=True)).verdict == "fail"


def test_an_idle_pod_in_a_wave_is_a_warning():
    assert gist(finish(wave())) == ("pass", "idle-pod")


def test_a_replacement_that_is_evicted_while_it_starts_is_not_judged():
    drill = finish(wave()).request(15, 30, pod="web-c").pod("web-d", "spot-2", at=9)
    drill.evict(13, "web-d", node="spot-2").signal(16, "web-d").exit(16.1, pod="web-d")
    assert gist(drill) == ("pass", "idle-pod")
    assert cause(drill.endpoints(11, SURVIVOR, "web-d")) == ("fail", "lost-marker")


def test_pods_that_share_a_fault_share_a_finding():
    finding = judged(wave().exit(17, pod="web-c").without(ev.Log, text="shutdown finished")).findings[0]
    assert (finding.kind, finding.pods) == ("lost-marker", [DOOMED, "web-c"])
    assert finding.summary.endswith("Likewise web-c.")


def with_control(drill, *, drains):
    drill.pod("old", NODE, at=-19).add(-10, ev.PodDeleting(pod="old", grace_s=30)).signal(-9, "old").exit(-8, pod="old")
    drill.request(-9.5, -8, None if drains else "closed", pod="old").request(-7, -6.9, pod=SURVIVOR)
    drill.request(-8.01, -8, "closed", pod="old", reused=True)
    if drains:
        drill.log(-8.1, "shutdown finished", "old")
    return drill.add(-6, ev.Control(since=T0 - 11, pods=["old"]))


def test_the_control_is_tallied_apart_and_changes_no_verdict():
    result = judged(with_control(healthy(), drains=False))
    requests = Requests(sent=3, ok=1, unanswered=1, resendable=1, lost_first_attempt=1)
    assert result.control == ControlResult(pods=1, drained=0, requests=requests)
    assert (result.verdict, result.requests.sent, [pod.name for pod in result.pods]) == ("pass", 6, [DOOMED])
    assert result.findings[0].summary.startswith("Only the rolling update went wrong")


def test_the_control_tells_where_the_fault_is():
    def lesson(drains):
        return judged(with_control(gave_up(), drains=drains)).findings[-1].summary

    assert lesson(drains=False).startswith("The fault is in every shutdown")
    assert lesson(drains=True).startswith("The fault is only in the reclaim")
    assert gist(with_control(healthy(), drains=True)) == ("pass",)

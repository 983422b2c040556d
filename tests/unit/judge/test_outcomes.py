import pytest

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container
from support import faults
from support.faults import FAULTY, PROXY
from support.histories import APP, DOOMED, MAIN, NODE, SPRING_STARTED, SURVIVOR, History, healthy, workload
from support.judging import cause, gist, judged


def outcome(drill):
    result = judged(drill)
    return result.verdict, *(pod.outcome for pod in result.pods)


def ending(*lines, code=143, signal=15, **options):
    drill = History(**options).evict().signal(number=signal).exit(8, code).kill_node()
    for line in lines:
        drill.log(7, line)
    return drill


def test_a_healthy_drill_passes_with_no_finding():
    assert gist(healthy()) == ("pass",)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("drain-gave-up", "exited-undrained"),
        ("lost-marker", "exited-undrained"),
        ("false-marker", "drained"),
        ("failed-fast", "failed-fast"),
        ("grace-overrun", "killed-at-grace"),
        ("window-overrun", "killed-with-node"),
        ("oom-killed", "oom-killed"),
    ],
)
def test_outcomes(kind, expected):
    assert outcome(FAULTY[kind]()) == ("fail", expected)


@pytest.mark.parametrize("kind", ["grace-overrun", "window-overrun", "oom-killed"])
def test_a_kill_outranks_the_marker(kind):
    assert outcome(FAULTY[kind]().log(6.5, "shutdown finished")) == outcome(FAULTY[kind]())


@pytest.mark.parametrize(
    ("signal", "code", "verdict"),
    [(15, 0, "pass"), (15, 143, "pass"), (3, 131, "pass"), (3, 143, "fail"), (15, 1, "fail"), (9, 137, "fail")],
)
def test_a_clean_exit_is_zero_or_128_plus_the_stop_signal(signal, code, verdict):
    assert judged(ending("shutdown finished", code=code, signal=signal)).verdict == verdict


def test_an_exit_that_beats_the_sigkill_is_its_own():
    assert outcome(healthy().add(7.99, ev.ForceKill(pod=DOOMED, container=MAIN))) == ("pass", "drained")


@pytest.mark.parametrize(
    ("line", "options", "verdict"),
    [
        ("o.s.b.w.e.tomcat.GracefulShutdown : Graceful shutdown complete", {}, "pass"),
        ("graceful shutdown finished", {}, "pass"),
        ("shutdown finished", {"marker": "bye"}, "fail"),
        ("bye", {"marker": ["ciao", "bye"]}, "pass"),
        ("drained 12", {"marker": r"re:drained \d+"}, "pass"),
        ('{"event": "drained"}', {"marker": "json:event=drained"}, "pass"),
        ('{"note": "drained"}', {"marker": "json:event=drained"}, "fail"),
        ("bye", {"marker": "@app:bye"}, "pass"),
        ("nothing", {"no_marker": True}, "pass"),
    ],
)
def test_markers(line, options, verdict):
    assert judged(ending(line, **options)).verdict == verdict


@pytest.mark.parametrize("options", [{}, {"no_marker": True}, {"failure_line": "pool closed"}])
@pytest.mark.parametrize(
    "line",
    [
        "Graceful shutdown aborted with one or more requests still active",
        "Failed to shut down 1 bean with phase value 2147482623 within timeout of 30000ms: [webServerGracefulShutdown]",
        "Shutdown phase 2147482623 ends with 2 beans still running after timeout of 30000ms: [a, b]",
        "Timed out while waiting for executor 'applicationTaskExecutor' to terminate",
        "Timed out waiting for graceful shutdown, shutting down anyway.",
        "Timeout hit in graceful shutdown, forcing stop",
        "Cancel 3 running task(s), timeout graceful shutdown exceeded",
    ],
)
def test_a_frameworks_failure_line_outranks_the_marker(line, options):
    assert outcome(ending(line, "shutdown finished", **options)) == ("fail", "exited-undrained")


def test_a_configured_failure_line():
    assert cause(ending("pool closed", "shutdown finished", failure_line="pool closed")) == ("fail", "drain-gave-up")


def test_lines_from_before_the_notice_or_from_another_pod_count_for_nothing():
    assert outcome(ending().log(-1, "shutdown finished").log(7, "shutdown finished", SURVIVOR))[0] == "fail"
    assert outcome(healthy().log(-1, "Graceful shutdown aborted"))[0] == "pass"


def test_a_marker_may_be_stamped_just_after_the_exit():
    assert outcome(ending().log(8.2, "shutdown finished")) == ("pass", "drained")


def test_what_the_node_stamps_after_its_freeze_does_not_count():
    result = judged(faults.window_overrun().log(30.05, "shutdown finished").exit(30.1, 0))
    (pod,) = result.pods
    assert (pod.outcome, pod.marker_at, pod.exit_code) == ("killed-with-node", None, None)
    assert [line.text for line in pod.log] == [SPRING_STARTED]


def test_a_drain_in_the_prestop_hook_passes():
    assert gist(History().evict().log(4, "shutdown finished").exit(4.1).kill_node()) == ("pass",)


def restarted(drill, at):
    return drill.add(at, ev.ContainerStarted(pod=DOOMED, container=MAIN, restarts=1), "pods")


def test_a_service_that_watches_the_notice_may_leave_before_its_eviction():
    drill = restarted(History().log(1, "shutdown finished").exit(1.1, 0), 2).evict().signal().force_kill(33)
    assert outcome(drill.request(30, 30.1, pod=SURVIVOR).kill_node(35)) == ("pass", "drained")


def test_a_marker_that_ends_nothing_passes_with_a_warning():
    drill = faults.lost_marker().log(1, "batch shutdown finished")
    assert gist(drill) == ("pass", "early-marker")


def test_a_restart_before_the_notice_changes_nothing():
    drill = healthy().exit(-10, 137).add(-9.5, ev.OutOfMemory(pod=DOOMED, container=MAIN))
    assert gist(restarted(drill, -8)) == ("pass",)


def test_a_container_that_is_down_at_the_notice_proves_nothing():
    assert cause(History().exit(-0.2, 1).evict().kill_node()) == ("inconclusive", "container-down")
    assert cause(restarted(ending().exit(-0.2, 1), 5)) == ("inconclusive", "container-down")


def test_a_crash_before_the_eviction_is_not_mended_by_the_next_instance():
    result = judged(restarted(healthy().exit(1, 2), 2).request(1.2, 1.21, "refused"))
    assert (result.verdict, result.pods[0].exit_code, result.pods[0].marker_at) == ("fail", 2, None)
    assert (result.findings[0].kind, result.findings[0].requests) == ("bad-exit", 1)


def with_proxy(**options):
    return healthy(app=workload(containers=(APP, PROXY)), **options).signal(8.1, container="proxy")


def test_a_sidecar_needs_a_marker_only_where_one_names_it():
    assert gist(with_proxy().exit(8.2, 0, container="proxy")) == ("pass",)
    named = with_proxy(marker="@proxy:bye").exit(8.2, 0, container="proxy")
    assert cause(named.log(7, "bye")) == ("fail", "lost-marker")
    assert gist(named.log(8.15, "bye", container="proxy")) == ("pass",)
    assert cause(named.without(ev.Log, text="shutdown finished")) == ("fail", "lost-marker")


def test_a_sidecars_marker_is_not_the_main_containers():
    drill = with_proxy().exit(8.2, 0, container="proxy").without(ev.Log, text="shutdown finished")
    assert cause(drill.log(8.15, "shutdown finished", container="proxy")) == ("fail", "lost-marker")


def test_a_sidecars_exit_code_is_a_warning_and_its_kill_a_fail():
    assert gist(with_proxy().exit(8.2, 2, container="proxy")) == ("pass", "bad-exit")
    result = judged(with_proxy().force_kill(33, container="proxy").without(ev.NodeKill).kill_node(35))
    assert (result.verdict, result.pods[0].outcome, result.pods[0].exit_code) == ("fail", "killed-at-grace", 143)
    assert result.findings[0].summary.startswith("Container proxy of web-a")


def test_a_marker_for_a_container_that_does_not_exist_is_never_a_pass():
    assert cause(healthy(marker="@envoy:bye")) == ("inconclusive", "evidence-gap")


def test_of_two_pods_the_one_without_a_marker_is_named():
    drill = healthy().pod("web-c", NODE).evict(pod="web-c").drain(pod="web-c")
    result = judged(drill.without(ev.Log, pod="web-c", text="shutdown finished"))
    assert [(pod.name, pod.outcome) for pod in result.pods] == [(DOOMED, "drained"), ("web-c", "exited-undrained")]
    assert (result.verdict, result.findings[0].pods) == ("fail", ["web-c"])


def staging(**options):
    return History(signals_seen=False, attribution="none", **options).evict()


def test_where_signals_are_not_seen_exits_and_logs_decide():
    drill = staging().log(8.6, "shutdown finished").exit(8).kill_node()
    assert gist(drill) == ("pass", "drain-not-exercised")
    assert judged(drill).pods[0].shutdown_s is None
    assert cause(staging().exit(33, 137).kill_node(35)) == ("fail", "grace-overrun")
    assert cause(drill.request(7.9, 8, "closed", reused=True)) == ("pass", "resendable")
    assert judged(drill.request(6.5, 8, "closed", reused=True)).verdict == "fail"


def bare_process():
    app = workload(kind="Process", replicas=1, containers=(Container(name=MAIN),))
    drill = History(app=app, attribution="single", traffic=False).without(ev.Endpoints)
    return drill.add(0, ev.PodDeleting(pod=DOOMED, grace_s=30)).signal(0)


def test_a_bare_process_needs_no_node_kill():
    result = judged(bare_process().request(-0.5, 2).log(2.1, "shutdown finished").exit(2.25, 0))
    assert (result.verdict, result.findings) == ("pass", [])
    assert (result.pods[0].shutdown_s, result.pods[0].in_flight_at_signal) == (2.25, 1)
    assert cause(bare_process().request(-0.5, 0.01, "closed").exit(0.01)) == ("fail", "no-drain")

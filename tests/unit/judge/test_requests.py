import pytest

from spot_chaos.history import events as ev
from spot_chaos.judge.result import Loss, Requests
from support import faults
from support.histories import DOOMED, SURVIVOR, T0, History, drop, gave_up, healthy
from support.judging import cause, first_finding, gist, judged


def test_each_request_has_one_outcome():
    drill = gave_up().request(7, 7.01, "status", reused=True).request(10.99, 11, "closed", reused=True)
    assert judged(drill).requests == Requests(sent=8, ok=3, failed=1, unanswered=3, resendable=1, lost_first_attempt=4)


@pytest.mark.parametrize(
    ("start", "error", "options", "verdict"),
    [
        (7.99, "closed", {"reused": True}, "pass"),
        (7.99, "closed", {"reused": True, "pod": None}, "pass"),
        (7.8, "closed", {"reused": True, "unread": True}, "pass"),
        (7.8, "closed", {"reused": True}, "fail"),
        (7.5, "closed", {"reused": True, "unread": True}, "fail"),
        (5.9, "closed", {"reused": True}, "fail"),
        (5.9, "closed", {"reused": True, "pod": None}, "fail"),
        (7.99, "closed", {"reused": True, "idempotent": False}, "fail"),
        (7.99, "cut", {"reused": True}, "fail"),
        (4.5, "closed", {}, "fail"),
    ],
)
def test_only_an_idempotent_request_that_met_a_closing_connection_at_once_is_resendable(start, error, options, verdict):
    result = judged(healthy().request(start, 8, error, **options))
    assert (result.verdict, result.requests.resendable) == (verdict, verdict == "pass")
    assert ("resendable" in [finding.kind for finding in result.findings]) == (verdict == "pass")


def test_the_warm_up_is_not_judged():
    result = judged(healthy().request(-8, -7, "refused").request(-4, -2, "status"))
    assert (result.verdict, result.requests.sent) == ("pass", 6)


def test_a_request_from_the_warm_up_that_is_lost_after_the_notice_is_judged():
    assert cause(healthy().request(-9, 8, "closed")) == ("fail", "false-marker")


def test_the_last_steady_counts():
    drill = healthy().add(-9, ev.Steady(since=T0 - 10, timeout_s=10)).request(-8, -7, "refused")
    assert gist(drill) == ("pass",)


@pytest.mark.parametrize(("allowed", "verdict", "severity"), [(1, "fail", "error"), (2, "pass", "warning")])
def test_allow_lost(allowed, verdict, severity):
    result = judged(faults.endpoint_race(allow_lost=allowed))
    assert (result.verdict, result.findings[0].severity, result.requests.lost) == (verdict, severity, 2)


def test_allow_lost_is_for_all_faults_together_and_excuses_no_pod():
    assert judged(faults.endpoint_race(allow_lost=2).request(9, 9.1, "cut", pod=SURVIVOR)).verdict == "fail"
    assert judged(gave_up(allow_lost=100)).verdict == "fail"


def test_report_only_keeps_the_verdict():
    result = judged(gave_up(report_only=True))
    assert (result.verdict, result.exit_code) == ("fail", 0)


def test_failing_fast_passes_where_retries_save_the_requests():
    result = judged(faults.failed_fast(retries=2).request(14, 14.1, pod=SURVIVOR, attempt=1))
    assert (result.verdict, result.pods[0].outcome, result.pods[0].lost) == ("pass", "failed-fast", 0)
    assert result.requests == Requests(sent=4, ok=4, lost_first_attempt=1)
    assert (result.findings[0].kind, result.findings[0].severity) == ("failed-fast", "warning")


def test_failing_fast_without_retries_fails_even_with_nothing_lost():
    assert cause(faults.failed_fast().without(ev.RequestEnd, error="status")) == ("fail", "failed-fast")


def test_a_request_that_is_lost_on_every_attempt_counts_once():
    result = judged(faults.failed_fast(retries=1).request(14, 14.1, "status", pod=SURVIVOR, attempt=1))
    assert (result.verdict, result.requests) == ("fail", Requests(sent=4, ok=3, failed=1, lost_first_attempt=1))


def test_a_retry_that_is_missing_from_the_evidence_is_no_loss():
    events = faults.failed_fast(retries=1).request(14, 14.1, pod=SURVIVOR, attempt=1).events()
    assert judged(drop(drop(events, ev.RequestStart, attempt=1), ev.RequestEnd, attempt=1)).verdict == "inconclusive"


def test_a_port_that_is_used_again_belongs_to_the_nearest_connection():
    drill = faults.unexplained_loss()
    port = next(event.port for event in drill.events() if getattr(event, "error", None))
    drill.add(7.5, ev.Connection(port=port, pod=DOOMED)).add(10, ev.Connection(port=port, pod=DOOMED))
    assert [(loss.pod, loss.inferred) for loss in judged(drill).losses] == [(SURVIVOR, False)]


def test_a_loss_with_no_connection_goes_where_its_like_went():
    drill = (
        healthy(waive="capacity-gap").request(7, 7.01, "status", pod=SURVIVOR).request(7.1, 7.11, "status", pod=None)
    )
    assert gist(drill) == ("pass", "capacity-gap")


def test_losses_are_tied_to_their_pod_and_phase():
    drill = gave_up().request(-2, -1, "cut").request(1, 1.1, "cut").request(4, 4.1, "status")
    drill.request(11.1, 11.2, "refused").request(12, 12.1, "cut", pod=SURVIVOR).request(19, 19.1, "cut", pod=None)
    assert [(loss.pod, loss.phase, loss.count) for loss in judged(drill).losses] == [
        (DOOMED, "baseline", 1),
        (DOOMED, "notice", 1),
        (DOOMED, "prestop", 1),
        (DOOMED, "drain", 3),
        (DOOMED, "after-exit", 1),
        (SURVIVOR, "survivor", 1),
        (None, "unknown", 1),
    ]
    hung = Loss(pod=DOOMED, phase="after-kill", error="timeout", reused=True, count=1)
    assert judged(faults.window_overrun()).losses == [hung]


def test_in_flight_counts_only_what_is_open_on_that_pod():
    drill = healthy().request(-9, 7).request(5, 7, pod=SURVIVOR).request(5, 5.9).request(6.1, 7, reused=True)
    assert judged(drill).pods[0].in_flight_at_signal == 4
    assert judged(healthy(attribution="none")).pods[0].in_flight_at_signal is None


def test_a_drain_with_nothing_in_flight_gets_a_warning():
    drill = History().evict().signal().log(7, "shutdown finished").exit(8).kill_node()
    assert gist(drill) == ("pass", "drain-not-exercised")
    assert "a path that takes 2 s or more" in first_finding(drill).fix


def worker():
    drill = History(traffic=False, no_load=True, **faults.JOBS).without(ev.Steady).without(ev.Endpoints)
    drill.log(-2, "took a").log(-1, "did a").log(5, "took b")
    return drill.add(3, ev.PodDeleting(pod=DOOMED, grace_s=30)).signal().log(7, "shutdown finished").exit(8).kill_node()


def tally(drill):
    jobs = judged(drill).jobs
    return jobs.accepted, jobs.finished, jobs.lost, jobs.done_twice


def test_a_worker_is_judged_by_its_jobs():
    assert gist(worker().log(6.5, "did b")) == ("pass",)
    assert gist(worker().log(5.5, "did b")) == ("pass", "drain-not-exercised")
    assert gist(worker()) == ("fail", "accepted-work-lost")
    assert tally(worker()) == (2, 1, 1, 0)


@pytest.mark.parametrize("line", ["did b", "took b"])
def test_a_job_that_a_survivor_finishes_or_takes_over_is_not_lost(line):
    assert gist(worker().log(9, line, SURVIVOR).log(10, "took c", SURVIVOR)) == ("pass",)


def test_a_job_done_twice_is_a_warning():
    drill = worker().log(6.5, "did b").log(9, "took b", SURVIVOR).log(10, "did b", SURVIVOR)
    assert (gist(drill), tally(drill)) == (("pass", "job-done-twice"), (2, 2, 0, 1))


def test_a_job_finished_after_the_freeze_is_lost():
    assert cause(worker().log(15.1, "did b")) == ("fail", "accepted-work-lost")


def test_a_worker_that_exits_at_once_with_jobs_open_has_no_drain():
    drill = worker().without(ev.Log, text="shutdown finished").without(ev.Exit).exit(6.1)
    assert gist(drill) == ("fail", "no-drain", "accepted-work-lost")


def test_a_job_is_not_lost_where_a_survivors_log_has_a_gap():
    events = drop(worker().log(9, "did b", SURVIVOR).events(), ev.Log, text="did b")
    assert cause(events) == ("inconclusive", "evidence-gap")


def test_job_patterns_that_cannot_tell_prove_nothing():
    assert cause(worker().without(ev.Log, text="did a")) == ("inconclusive", "unclear-jobs")
    assert cause(healthy(**faults.JOBS)) == ("inconclusive", "unclear-jobs")
    drill = healthy(**faults.JOBS)
    for number in range(3):
        drill.log(-2, f"took {number}").log(-2, f"took {number}", SURVIVOR).log(-1, f"did {number}", SURVIVOR)
    assert gist(drill) == ("inconclusive", "unclear-jobs")


@pytest.mark.parametrize(
    ("starts", "end", "verdict"),
    [
        ([6.03], 6.1, "pass"),
        ([6.03], 6.3, "fail"),
        ([5.98], 6.1, "fail"),
        ([6.01, 6.02, 6.03], 6.1, "fail"),
        ([7.93], 8, "fail"),
    ],
)
def test_a_slow_close_is_a_race_only_for_a_stray_request_after_the_signal(starts, end, verdict):
    drill = healthy()
    for start in starts:
        drill.request(start, end, "closed", reused=True)
    assert judged(drill).verdict == verdict

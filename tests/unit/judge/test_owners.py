"""Jobs, DaemonSets and bare Pods, and a load that is only the readiness probe's."""

import pytest

from spot_chaos.history import events as ev
from support.faults import dies_serving, stopped_job
from support.histories import DOOMED, REPLACEMENT, SURVIVOR, T0, History, healthy, workload
from support.judging import cause, judged


def replaced(drill, code=0):
    return drill.pod(REPLACEMENT, "on-demand-1", 16).exit(25, code, REPLACEMENT)


def kinds(result):
    return [finding.kind for finding in result.findings]


def test_a_job_whose_next_pod_finishes_passes():
    result = judged(replaced(stopped_job()).add(26, ev.JobState(state="complete", backoff_limit=6)))
    assert (result.verdict, kinds(result), result.outage_s) == ("pass", [], None)
    assert {"recovery", "drain"}.isdisjoint(result.not_checked)


def test_a_reclaim_that_only_counts_against_the_limit_is_a_warning():
    result = judged(replaced(stopped_job()).add(26, ev.JobState(state="complete", failures=1, backoff_limit=6)))
    assert (result.verdict, kinds(result)) == ("pass", ["backoff-used-up"])


def test_a_next_pod_that_crashes_is_no_recovery():
    failed = ev.JobState(state="failed", reason="BackoffLimitExceeded", failures=2, backoff_limit=1)
    assert cause(replaced(stopped_job(), code=1).add(26, failed)) == ("fail", "no-recovery")


def test_a_job_that_still_runs_is_not_checked_unless_no_pod_took_it_up():
    assert "recovery" in judged(replaced(stopped_job()).add(26, ev.JobState(state="running"))).not_checked
    assert cause(stopped_job().add(26, ev.JobState(state="running"))) == ("fail", "no-recovery")


def test_exit_code_0_at_the_signal_proves_nothing_without_a_marker():
    assert cause(stopped_job(0).add(16, ev.JobState(state="complete"))) == ("inconclusive", "unproven-drain")
    marked = stopped_job(0, marker="all rows done").log(6.1, "all rows done")
    assert judged(marked.add(16, ev.JobState(state="complete"))).verdict == "pass"


def test_a_job_that_ends_before_its_signal_was_not_tested():
    drill = stopped_job(0).without(ev.StopSignal).add(16, ev.JobState(state="complete"))
    assert cause(drill) == ("inconclusive", "no-doomed-pod")


def test_a_drain_leaves_a_daemons_pod_to_die():
    drill = History(app=workload(kind="DaemonSet"), window=20).without(ev.Notice).noticed()
    drill.add(0, ev.Notice(node="spot-1", deadline=T0 + 20, disruption="drain"))
    result = judged(dies_serving(drill.add(3, ev.Eviction(pod=DOOMED, status=0, message="it belongs to a DaemonSet"))))
    assert (result.verdict, kinds(result)) == ("fail", ["eviction-blocked"])
    assert "DaemonSet" in result.findings[0].summary


@pytest.mark.parametrize("kind", ["DaemonSet", "Pod"])
def test_a_kind_with_no_replacement_says_so(kind):
    result = judged(healthy(app=workload(kind=kind)))
    assert result.verdict == "pass"
    assert result.why_not_checked["recovery"].startswith("Nothing replaces")


def on_its_probe():
    return healthy().without(ev.Deployed).add(-20, ev.Deployed(workload=workload(), loads_probe=True))


def test_a_stopping_pod_may_fail_its_probe():
    result = judged(on_its_probe().request(6.1, 6.11, "status", reused=True))
    assert (result.verdict, result.requests.lost) == ("pass", 0)
    assert "real-requests" in result.not_checked
    assert judged(healthy().request(6.1, 6.11, "status", reused=True)).verdict == "fail"


@pytest.mark.parametrize(("error", "pod"), [("cut", DOOMED), ("status", SURVIVOR)])
def test_the_probe_excuses_nothing_else(error, pod):
    assert judged(on_its_probe().request(6.1, 6.11, error, pod=pod)).verdict == "fail"

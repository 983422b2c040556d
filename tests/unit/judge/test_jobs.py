"""Jobs that a broker may deliver again. The reclaimed pod ends at 8 s, with job b open."""

import json

import pytest

from spot_chaos.history import events as ev
from spot_chaos.history import read_history
from spot_chaos.judge import judge
from spot_chaos.judge.result import Jobs
from spot_chaos.report.folder import publish
from spot_chaos.report.markdown import markdown
from spot_chaos.report.terminal import plain_text
from support import faults
from support.histories import DOOMED, REPLACEMENT, SURVIVOR, History, drop
from support.judging import cause, first_finding, gist, judged

WAITING = ("inconclusive", "awaiting-redelivery")


def consumer(redelivery, **options):
    drill = History(traffic=False, no_load=True, spring=False, **faults.JOBS | {"redelivery": redelivery} | options)
    drill.log(-2, "took a").log(-1, "did a").log(5, "took b").log(-2, "took s", SURVIVOR).log(-1, "did s", SURVIVOR)
    return drill.without(ev.Endpoints).add(3, ev.PodDeleting(pod=DOOMED, grace_s=30)).signal().exit(8).kill_node()


def does(drill, at, job, pod=SURVIVOR):
    return drill.log(at, f"took {job}", pod).log(at + 1, f"did {job}", pod)


@pytest.mark.parametrize("redelivery", [None, 10, 60])
def test_a_job_that_is_done_elsewhere_passes_with_its_stall(redelivery):
    result = judged(does(consumer(redelivery), 53, "b"))
    assert (result.verdict, result.findings) == ("pass", [])
    assert result.jobs == Jobs(accepted=3, finished=3, lost=0, done_twice=0, taken_over=1, stall_s=45)


def test_the_stall_is_the_longest_and_a_replay_is_none():
    drill = consumer(60).log(5.5, "took c").log(5.6, "took d")
    jobs = judged(does(does(does(does(drill, 7.5, "d"), 20, "b"), 30, "c"), 40, "a")).jobs
    assert (jobs.taken_over, jobs.stall_s, jobs.done_twice) == (3, 22, 1)


def test_a_job_that_was_done_elsewhere_before_the_pod_ended_never_stood_still():
    jobs = judged(does(consumer(60), 6, "b")).jobs
    assert (jobs.taken_over, jobs.stall_s) == (0, None)


def test_a_job_that_the_broker_passes_over_is_lost():
    result = judged(does(consumer(45), 53.1, "c"))
    assert [finding.kind for finding in result.findings] == ["drain-gave-up", "accepted-work-lost"]
    assert (result.verdict, result.jobs.lost, result.jobs.waiting) == ("fail", 1, 0)
    assert "45 s for a redelivery ran out" in result.findings[1].summary


@pytest.mark.parametrize(
    ("drill", "advice"),
    [
        (does(consumer(None), 3600, "c"), "or 0 if there is no broker"),
        (does(consumer(45), 52.9, "c"), "Keep jobs coming"),
        (consumer(45).log(100, "connection refused", SURVIVOR), "Keep jobs coming"),
        (does(consumer(45).log(54, "took b", SURVIVOR), 60, "c"), "see that pod's log"),
        (does(does(consumer(45).log(5.5, "took c"), 55, "c"), 60, "d"), "Raise --redelivery"),
        (does(consumer(45).pressure(8, 53), 60, "c"), "quieter"),
        (does(consumer(45).pressure(20, 30, cpu=0.5, stall=1), 60, "c"), "quieter"),
    ],
    ids=["unstated", "too-soon", "broker-silent", "never-finished", "stated-too-short", "saturated", "stalled"],
)
def test_what_cannot_be_told_is_neither_lost_nor_a_pass(drill, advice):
    jobs = judged(drill).jobs
    assert (gist(drill), jobs.lost, jobs.waiting) == (WAITING, 0, 1)
    assert advice in first_finding(drill).fix


@pytest.mark.parametrize(("last_at", "verdict"), [(60, "inconclusive"), (86, "fail")])
def test_the_brokers_time_runs_only_once_there_is_another_consumer(last_at, verdict):
    drill = consumer(45).without(ev.Log, text="took s").without(ev.Log, text="did s").replace(served=False)
    assert judged(does(does(drill, 40, "c", REPLACEMENT), last_at, "d", REPLACEMENT)).verdict == verdict


def test_every_report_has_the_jobs_and_the_stall(tmp_path):
    does(does(consumer(60), 53, "b"), 55, "a").write(tmp_path / "history.jsonl")
    result = publish(tmp_path)
    for text in (plain_text(result), markdown(result).replace("\\", ""), (tmp_path / "report.html").read_text()):
        assert "0 lost, 1 done twice" in text
        assert "1 job stood still for up to 45 s" in text
    jobs = json.loads((tmp_path / "report.json").read_text())["jobs"]
    assert (jobs["lost"], jobs["waiting"], jobs["done_twice"], jobs["stall_s"]) == (0, 0, 1, 45)


def test_a_gap_in_a_log_counts_no_job_as_lost():
    events = drop(does(consumer(45).log(20, "did b", SURVIVOR), 60, "c").events(), ev.Log, text="did b")
    assert (cause(events), judged(events).jobs.lost) == (("inconclusive", "evidence-gap"), 0)


def test_a_missing_marker_still_fails_while_jobs_wait():
    assert gist(consumer(None, marker="bye")) == ("fail", "drain-gave-up", "awaiting-redelivery")


def test_waiving_the_loss_does_not_pass_a_waiting_job():
    assert gist(consumer(None, waive="accepted-work-lost")) == WAITING


@pytest.mark.parametrize(
    ("drill", "verdict"), [(consumer(None), "fail"), (consumer(None).log(9, "took b", SURVIVOR), "pass")]
)
def test_a_history_from_before_the_option_keeps_its_verdict(tmp_path, drill, verdict):
    first, rest = drill.encoded().decode().split("\n", 1)
    header = json.loads(first) | {"version": 1}
    del header["scenario"]["redelivery"]
    (tmp_path / "history.jsonl").write_text(f"{json.dumps(header)}\n{rest}")
    assert judge(read_history(tmp_path / "history.jsonl")).verdict == verdict

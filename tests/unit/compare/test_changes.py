import pytest
from msgspec.structs import replace

from spot_chaos import BadInput
from spot_chaos.compare.changes import compare_runs, exit_code
from spot_chaos.compare.runs import Runs
from spot_chaos.judge.result import Requests, TimeSpent
from spot_chaos.report.index_entry import IndexEntry, Skipped
from support.results import drained_pod, failing, finding, inconclusive, passing, undrained_pod


def runs(*outcomes):
    return Runs([IndexEntry("web", outcome) for outcome in outcomes])


def took(*seconds):
    return [passing(pods=[drained_pod(shutdown_s=each)]) for each in seconds]


def lost(count, **changes):
    return failing(requests=Requests(sent=6400, ok=6400 - count, failed=count), **changes)


def also(**changes):
    return failing(findings=[finding(), finding(kind="endpoint-race", **changes)])


SLOW_ANSWERS = [replace(step, median_s=step.median_s * 2) for step in passing().traffic]
SLOW_POD = undrained_pod(shutdown_s=20)
CASES = {
    "the same": ([passing()], [passing()], "unchanged", 0),
    "a pass becomes a fail": ([passing()], [lost(1)], "regression", 1),
    "one run of three fails": (took(4, 4, 4), [*took(4, 4), failing()], "regression", 1),
    "twice as long": (took(1), took(2), "regression", 1),
    "twice as long, for slower answers": (took(0.4), [replace(*took(0.8), traffic=SLOW_ANSWERS)], "regression", 1),
    "one more poll of Go's Shutdown": (took(0.53), took(1.07), "unchanged", 0),
    "twice as long a drain before a long cleanup": (
        [passing(pods=[drained_pod(stages=TimeSpent(drain_s=1))])],
        [passing(pods=[drained_pod(shutdown_s=5.5, stages=TimeSpent(drain_s=2))])],
        "regression",
        1,
    ),
    "twice as long, and erratic": (took(1, 1.1, 1.2), took(1, 2.2, 5), "regression", 1),
    "within the floor in seconds": (took(0.01), took(0.2), "unchanged", 0),
    "within the floor's share": (took(10), took(14), "unchanged", 0),
    "the same step, in steady series": (took(10, 10.1, 9.9), took(14, 14.1, 13.9), "regression", 1),
    "within the spread": (took(1, 2, 4), took(3.5), "unchanged", 0),
    "one outlier of ten is no spread": (took(*[1] * 9, 9), took(2), "regression", 1),
    "half as long": (took(4), took(2), "improvement", 0),
    "less margin": ([passing()], [passing(pods=[drained_pod(margin_s=3)])], "regression", 1),
    "a longer preStop": ([passing()], [passing(pods=[drained_pod(margin_s=17)])], "unchanged", 0),
    "an outage": ([passing(outage_s=0.0)], [passing(outage_s=9.0)], "regression", 1),
    "an outage that was not recorded": ([passing(outage_s=None)], [passing(outage_s=9.0)], "unchanged", 0),
    "a new warning": ([passing()], [passing(findings=[finding(severity="warning")])], "unchanged", 0),
    "mended, and slower for it": ([failing()], took(20), "improvement", 0),
    "the same failure": ([lost(92)], [lost(130)], "still-failing", 0),
    "far more lost": ([lost(92)], [lost(300)], "regression", 1),
    "slower, and losing less for it": ([lost(92)], [lost(5, pods=[SLOW_POD])], "still-failing", 0),
    "slower, and losing as much": ([lost(92)], [lost(92, pods=[SLOW_POD])], "regression", 1),
    "another fault instead": ([failing()], [failing(findings=[finding(kind="bad-exit", requests=2)])], "regression", 1),
    "a second fault": ([failing()], [also(requests=50)], "regression", 1),
    "a second fault that loses nothing": ([failing()], [also(requests=0)], "regression", 1),
    "a stray request beside a known fault": ([failing()], [also(requests=2)], "still-failing", 0),
    "failing as often": ([failing(), *took(4.5) * 4], [*[failing()] * 2, *took(4.5) * 3], "still-failing", 0),
    "failing more often": ([lost(1), *took(4.5) * 4], [lost(1)] * 5, "regression", 1),
    "inconclusive now": ([passing()], [inconclusive()], "unknown", 3),
    "inconclusive twice": ([inconclusive()], [inconclusive()], "unknown", 3),
    "one inconclusive run": ([passing()], [passing(), inconclusive()], "unchanged", 0),
    "a fail with no conclusive baseline": ([inconclusive()], [failing()], "regression", 1),
    "a pass with no conclusive baseline": ([inconclusive()], [passing()], "new", 0),
    "refused now": ([failing()], [BadInput("no image")], "unknown", 2),
    "refused twice": ([BadInput("no image")], [BadInput("no image")], "still-failing", 0),
    "skipped now": ([passing()], [Skipped("a database")], "removed", 0),
}


@pytest.mark.parametrize(("before", "after", "change", "code"), CASES.values(), ids=CASES)
def test_what_counts_as_a_regression(before, after, change, code):
    changes = compare_runs({"web": runs(*before)}, {"web": runs(*after)})
    assert ([drill.change for drill in changes], exit_code(changes)) == ([change], code)


def test_drills_are_paired_by_name_and_the_worst_comes_first():
    before = {"gone": runs(failing()), "kept": runs(failing())}
    after = {"kept": runs(failing()), "good": runs(passing()), "odd": runs(inconclusive()), "bad": runs(failing())}
    changes = compare_runs(before, after)
    assert [f"{drill.name} {drill.change}" for drill in changes] == [
        "bad regression",
        "odd unknown",
        "kept still-failing",
        "good new",
        "gone removed",
    ]
    assert exit_code(changes) == 1


def test_runs_with_nothing_in_common_are_refused():
    with pytest.raises(BadInput, match="no drill in common: one has a, b, and the other c"):
        compare_runs({"a": runs(passing()), "b": runs(passing())}, {"c": runs(passing())})


def test_another_workload_is_another_scenario():
    other = passing(workload=replace(passing().workload, name="orders"))
    [drill] = compare_runs({"a": runs(passing())}, {"b": runs(other)})
    assert drill.scenario_differences == ["workload Deployment/gateway -> Deployment/orders"]

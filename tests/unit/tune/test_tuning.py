import pytest

from spot_chaos.drill.disruptions import reclaim_for
from spot_chaos.history.events import Notice
from spot_chaos.tune.tuner import Tuner
from support.histories import NODE, T0, History, gave_up, healthy
from support.judging import judged
from support.manifests import container, deployment, node_pool, pdb, service
from support.plans import scenario_of

pytestmark = pytest.mark.usefixtures("programs")


def drained(prestop_s=3, drain_s=2):
    return History().evict(grace=600).drain(3 + prestop_s, drain_s).kill_node(10 + prestop_s + drain_s)


@pytest.fixture
def tune(tmp_path):
    """Each drill ends as the next history. Gives the tuning, and the plan of each drill by its name."""

    def tune(*histories, prestop=3, runs=1, beside=(), **options):
        plans = {}

        def drill(name, plan):
            plans[name] = plan
            return judged(histories[len(plans) - 1])

        web = deployment("web", container(prestop=prestop), grace=10)
        return Tuner(scenario_of(tmp_path, web, service(), *beside, **options), runs=runs).tune(drill), plans

    return tune


def settings(plans):
    return {name: (plan.workload.grace_s, plan.workload.main.prestop_s) for name, plan in plans.items()}


def patched(tuning):
    return tuning.patch["spec"]["template"]["spec"]


def test_the_worst_measurement_is_proposed_and_proved(tune, tmp_path):
    tuning, plans = tune(drained(3, 20), drained(3, 5), healthy(), runs=2)
    assert settings(plans) == {"measure-1": (600, 3), "measure-2": (600, 3), "proof": (53, 3)}
    assert patched(tuning) == {"terminationGracePeriodSeconds": 53}
    assert tuning.advice == "preStop took 3.0 s and the drain 20.0 s. A drill with grace 53 s passed."
    assert '"terminationGracePeriodSeconds": 10' in (tmp_path / "k8s/00.yaml").read_text()


def test_a_missing_prestop_becomes_a_sleep_that_outlasts_the_routing_lag(tune):
    tuning, plans = tune(drained(6), healthy(), prestop=None, routing_lag=4)
    assert settings(plans) == {"measure-1": (600, 6), "proof": (38, 6)}
    assert patched(tuning)["containers"] == [{"name": "app", "lifecycle": {"preStop": {"sleep": {"seconds": 6}}}}]


def test_a_sleep_too_long_for_the_window_is_shortened_and_measured_again(tune):
    tuning, plans = tune(drained(40), drained(3), healthy(), prestop=40, cloud="azure")
    assert settings(plans) == {"measure-1": (120, 40), "measure-with-sleep-1": (120, 3), "proof": (26, 3)}
    assert patched(tuning)["terminationGracePeriodSeconds"] == 26


def test_the_measurement_has_room_and_the_proof_has_the_real_cloud(tune):
    _, plans = tune(drained(), healthy(), cloud="gcp", report_only=True)
    measure, proof = (plan.scenario for plan in plans.values())
    assert measure.window > plans["measure-1"].workload.grace_s
    assert (measure.cloud, proof.cloud, proof.window) == ("generic", "gcp", None)
    assert not measure.report_only
    assert not proof.report_only


@pytest.mark.parametrize(
    ("histories", "verdict", "advice"),
    [
        ([gave_up()], "fail", "no grace or preStop mends it"),
        ([History(traffic=False)], "inconclusive", "The measurement proves nothing"),
        ([drained(3, 40)] * 2, "pass", "the drain must be 18.0 s faster"),
        ([drained(), drained(), gave_up()], "fail", "a drill with grace 26 s did not pass"),
    ],
    ids=["broken", "inconclusive", "too slow", "the proof fails"],
)
def test_nothing_is_proposed_without_a_proof(tune, histories, verdict, advice):
    tuning, plans = tune(*histories, cloud="azure", runs=2)
    assert (tuning.patch, tuning.last.verdict, len(plans)) == (None, verdict, len(histories))
    assert advice in tuning.advice


def disruptions(plans):
    return [reclaim_for(plan.scenario, plan, on_staging=False).name for plan in plans.values()]


@pytest.mark.parametrize("options", [{"cloud": "gcp"}, {"cloud": "aws", "disruption": "node-shutdown"}])
@pytest.mark.parametrize(("prestop", "proved"), [(None, 0), (1, 1), (3, 3)])
def test_a_node_shutdown_gets_15_s_and_no_new_sleep(tune, options, prestop, proved):
    tuning, plans = tune(drained(), healthy(), prestop=prestop, beside=[node_pool("1h")], **options)
    assert settings(plans)["proof"] == (15, proved)
    assert patched(tuning) == {"terminationGracePeriodSeconds": 15}
    assert disruptions(plans) == ["drain", "node-shutdown"]


def test_a_sleep_that_is_in_the_way_of_a_node_shutdown_is_dropped(tune):
    tuning, plans = tune(drained(3, 13), healthy(), cloud="gcp")
    assert settings(plans)["proof"] == (15, 0)
    assert patched(tuning)["containers"][0]["lifecycle"] == {"preStop": {"sleep": {"seconds": 0}}}


def test_a_hook_that_does_work_stays_in_a_node_shutdown(tune):
    tuning, _ = tune(drained(3, 13), prestop="/flush.sh", disruption="node-shutdown")
    assert tuning.patch is None
    assert "a node shutdown leaves 15 s of the 300 s window, so the drain must be 2.0 s faster" in tuning.advice


def test_connections_that_a_node_shutdown_turns_away_get_no_patch(tune):
    proof = healthy().without(Notice).add(0, Notice(node=NODE, deadline=T0 + 300, disruption="node-shutdown"))
    tuning, _ = tune(drained(), proof.request(6.5, 6.6, "refused"), cloud="gcp")
    assert tuning.patch is None
    assert "No grace or preStop mends ready-while-stopping" in tuning.advice


@pytest.mark.parametrize(("beside", "grace"), [([], 119), ([node_pool("48h")], 119), ([node_pool("100s")], 99)])
def test_under_karpenter_grace_starts_at_the_notice_and_ends_within_the_node_pools(tune, beside, grace):
    tuning, plans = tune(drained(3, 90), healthy(), cloud="aws", disruption="karpenter", beside=beside)
    assert patched(tuning) == {"terminationGracePeriodSeconds": grace}
    assert disruptions(plans) == ["drain", "karpenter"]


def test_a_node_pool_that_is_too_quick_for_the_drain_is_named_unless_karpenter_is_not_the_handler(tune):
    tuning, _ = tune(drained(3, 40), beside=[node_pool("30s")])
    assert tuning.patch is None
    assert "the NodePool's terminationGracePeriod leaves 29 s" in tuning.advice
    tuning, _ = tune(drained(3, 40), healthy(), beside=[node_pool("30s")], handler="none")
    assert patched(tuning) == {"terminationGracePeriodSeconds": 73}


@pytest.mark.parametrize(
    ("pools", "options", "measured_with_it"),
    [([], {}, True), ([node_pool("48h")], {}, True), ([node_pool("1m")], {}, False), ([], {"cloud": "gcp"}, False)],
)
def test_a_disruption_budget_that_would_be_overruled_does_not_block_the_measurement(
    tune, pools, options, measured_with_it
):
    _, plans = tune(drained(), healthy(), beside=[pdb(maxUnavailable=0), *pools], **options)
    has_it = [any(each.kind == "PodDisruptionBudget" for each in plan.manifests) for plan in plans.values()]
    assert has_it == [measured_with_it, True]
    assert any("left out" in note for note in plans["measure-1"].warnings) != measured_with_it

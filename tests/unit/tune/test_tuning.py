import pytest

from spot_chaos.tune.tuner import Tuner
from support.histories import History, gave_up, healthy
from support.judging import judged
from support.manifests import container, deployment, service
from support.plans import scenario_of

pytestmark = pytest.mark.usefixtures("programs")


def drained(prestop_s=3, drain_s=2):
    return History().evict(grace=600).drain(3 + prestop_s, drain_s).kill_node(10 + prestop_s + drain_s)


@pytest.fixture
def tune(tmp_path):
    """Each drill ends as the next history. Gives the tuning, and the plan of each drill by its name."""

    def tune(*histories, prestop=3, runs=1, **options):
        plans = {}

        def drill(name, plan):
            plans[name] = plan
            return judged(histories[len(plans) - 1])

        web = deployment("web", container(prestop=prestop), grace=10)
        return Tuner(scenario_of(tmp_path, web, service(), **options), runs=runs).tune(drill), plans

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

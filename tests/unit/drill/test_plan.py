from itertools import pairwise

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.drill.disruptions.reclaim import notice_offsets
from spot_chaos.drill.plan import Plan
from spot_chaos.scenario.model import Scenario
from support.manifests import body, container, deployment, pdb, service
from support.plans import plan_of

pytestmark = pytest.mark.usefixtures("programs")


def test_a_drill_needs_manifests():
    with pytest.raises(BadInput, match="drill orders names no manifests"):
        Plan.of(Scenario(name="orders"))


def test_each_plan_has_a_fresh_namespace_and_may_run_beside_others(tmp_path):
    first, second = (plan_of(tmp_path, deployment(), service(), pdb(minAvailable=1)) for _ in range(2))
    assert first.id == first.namespace != second.namespace
    assert not first.runs_alone


@pytest.mark.parametrize(("of_workload", "of_service"), [("shop", "shop"), ("shop", None), (None, "shop")])
def test_the_users_namespace_is_kept_and_cannot_be_shared(tmp_path, of_workload, of_service):
    plan = plan_of(tmp_path, deployment(namespace=of_workload), service(namespace=of_service))
    assert (plan.namespace, plan.runs_alone) == ("shop", True)


def test_a_drill_with_a_cluster_wide_object_runs_alone(tmp_path):
    assert plan_of(tmp_path, deployment(), body("ClusterRole", "read", "rbac.authorization.k8s.io/v1")).runs_alone


@pytest.mark.parametrize(
    ("options", "doomed"),
    [({}, 1), ({"nodes": 2}, 2), ({"nodes": 5}, 3), ({"doomed_pods": 0}, 0), ({"doomed_pods": 3}, 3)],
)
def test_one_pod_a_node_is_doomed_unless_told_otherwise(tmp_path, options, doomed):
    assert plan_of(tmp_path, deployment(replicas=3), **options).doomed_pods == doomed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"in_flight": 10_000}, "30,000 clients are more than the 25,000"),
        ({"locustfile": "/nonexistent/locustfile.py"}, "is not a file"),
        ({"remote_workers": 1, "load_bind": ":5557"}, "is not ADDRESS:PORT"),
    ],
)
def test_a_load_that_cannot_be_sent_is_refused_before_there_is_a_cluster(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        plan_of(tmp_path, deployment(replicas=3), **options)
    plan_of(tmp_path, deployment(replicas=3), **options, no_load=True)


def test_only_the_workloads_image_is_swapped(tmp_path):
    web = deployment(pod={"initContainers": [container("migrate")]})
    plan = plan_of(tmp_path, web, deployment("db", container(image="db:16")), workload="web", image="shop/app:2")
    assert plan.images == {"shop/app:2", "shop/migrate:1", "db:16"}


def test_a_later_failure_line_must_name_a_real_container(tmp_path):
    plan = plan_of(tmp_path, deployment())
    with pytest.raises(BadInput, match="no container 'proxy': choose from app"):
        plan.check_expectations(plan.scenario.changed({"failure_line": "@proxy:gave up"}))


@pytest.mark.parametrize(
    ("options", "offsets"),
    [({"stagger": 5, "jitter": 5}, [0]), ({"nodes": 3}, [0, 0, 0]), ({"nodes": 3, "stagger": 5}, [0, 5, 10])],
)
def test_the_first_notice_comes_at_once_and_the_rest_are_staggered(options, offsets):
    assert notice_offsets(Scenario.of(options)) == offsets


def test_jitter_only_lengthens_the_gaps_and_the_seed_repeats_it():
    first, again, other = (notice_offsets(Scenario(nodes=20, stagger=5, jitter=2, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert all(5 < later - earlier < 7 for earlier, later in pairwise(first))

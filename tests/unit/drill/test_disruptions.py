import math

import pytest

from spot_chaos import BadInput
from spot_chaos.drill.disruptions import karpenter, reclaim_for
from support.manifests import deployment, node_pool, service
from support.plans import plan_of

STARTED = "1970-01-01T00:00:00Z"


def pod(*, phase="Running", owner=None, metadata=None, **spec):
    owners = {"ownerReferences": [{"kind": owner}]} if owner else {}
    return {"metadata": owners | (metadata or {}), "spec": spec, "status": {"phase": phase, "startTime": STARTED}}


@pytest.mark.parametrize(
    ("more", "options", "expected"),
    [
        ([], {}, "Drain"),
        ([], {"cloud": "gcp"}, "NodeShutdown"),
        ([], {"cloud": "gcp", "disruption": "drain"}, "Drain"),
        ([node_pool("1h")], {}, "Karpenter"),
        ([node_pool("1h")], {"handler": "none"}, "OwnHandler"),
        ([], {"no_notice": True, "disruption": "karpenter"}, "NoNotice"),
    ],
)
def test_the_default_is_what_would_really_happen(tmp_path, more, options, expected):
    plan = plan_of(tmp_path, deployment(), service(), *more, **options)
    assert reclaim_for(plan.scenario, plan, on_staging=False).__name__ == expected


def test_a_staging_cluster_is_only_ever_drained(tmp_path):
    plan = plan_of(tmp_path, deployment(), service(), node_pool("1h"))
    assert reclaim_for(plan.scenario, plan, on_staging=True).__name__ == "Drain"
    for late in ({"disruption": "karpenter"}, {"cloud": "gcp"}):
        with pytest.raises(BadInput, match="not imitated on a staging cluster"):
            reclaim_for(plan.scenario.changed(late), plan, on_staging=True)


@pytest.mark.parametrize(
    ("body", "awaited"),
    [
        (pod(), True),
        (pod(owner="DaemonSet"), True),
        (pod(owner="Node"), False),
        (pod(phase="Succeeded"), False),
        (pod(tolerations=[{"operator": "Exists"}]), False),
        (pod(tolerations=[{"key": "karpenter.sh/disrupted"}]), False),
        (pod(tolerations=[{"operator": "Exists", "effect": "NoExecute"}, {"key": "x", "operator": "Exists"}]), True),
        (pod(metadata={"deletionTimestamp": "1970-01-01T00:00:50Z"}), True),
        (pod(metadata={"deletionTimestamp": "1970-01-01T00:00:30Z"}), False),
    ],
)
def test_the_pods_that_karpenter_waits_for(body, awaited):
    assert karpenter.is_awaited(body, now=100) == awaited


@pytest.mark.parametrize(
    ("value", "held"),
    [
        ("true", True),
        ("2m", True),
        ("1m41s", True),
        ("1m30s", False),
        ("True", False),
        ("200", False),
        ("-2m", False),
        (None, False),
    ],
)
def test_do_not_disrupt_is_true_or_a_time_from_the_start(value, held):
    assert karpenter.may_not_be_disrupted(pod(metadata={"annotations": {karpenter.DO_NOT_DISRUPT: value}}), 100) == held


def test_karpenters_order_of_groups():
    critical = {"priorityClassName": "system-node-critical"}
    pods = [pod(), pod(owner="DaemonSet"), pod(**critical), pod(owner="DaemonSet", **critical)]
    assert sorted(pods, key=karpenter.group_of) == pods


def test_the_shortest_grace_of_the_node_pools_counts(tmp_path):
    plan = plan_of(tmp_path, deployment(), node_pool("48h"), node_pool("1m30s"))
    assert (karpenter.node_grace_s(plan.manifests), karpenter.node_grace_s([])) == (90, math.inf)

"""The same service under a handler, under Karpenter and in a node shutdown."""

import itertools
import re

import pytest

from support.drills import events, objects, write

slow = pytest.mark.slow
NO_EVICTIONS = {
    "apiVersion": "policy/v1",
    "kind": "PodDisruptionBudget",
    "metadata": {"name": "none"},
    "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "service"}}},
}


def drill(spot, tmp_path, manifests, **options):
    app = spot.deploy(write(tmp_path, manifests), **options)
    with app.load(path="/work?ms=300", timeout=3):
        return spot.reclaim(app)


def undisruptable():
    workload, service = objects(grace=8)
    workload["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    return [workload, service]


@pytest.mark.slow
def test_karpenter_leaves_a_pod_with_do_not_disrupt_to_die(spot, tmp_path):
    result = drill(spot, tmp_path, undisruptable(), window=4)
    assert (result.verdict, result.findings[0].kind) == ("fail", "eviction-blocked")
    assert "do-not-disrupt" in result.findings[0].summary
    assert [taint["key"] for taint in events(result.folder, "taint")] == ["karpenter.sh/disrupted"]


@slow
def test_a_node_pools_grace_overrules_the_annotation(spot, tmp_path):
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "spot"}}
    pool["spec"] = {"template": {"spec": {"terminationGracePeriod": "12s"}}}
    result = drill(spot, tmp_path, [*undisruptable(), pool])
    result.assert_drained()
    assert result.pods[0].evicted_at >= 4


@slow
def test_karpenter_backs_off_from_a_budget(spot, tmp_path):
    result = drill(spot, tmp_path, [*objects(), NO_EVICTIONS], disruption="karpenter", window=8)
    tries = [each["t"] for each in events(result.folder, "eviction")]
    assert result.findings[0].kind == "eviction-blocked"
    assert all(later - earlier >= 0.1 * 2**n for n, (earlier, later) in enumerate(itertools.pairwise(tries)))
    assert len(tries) >= 4


@slow
@pytest.mark.parametrize("disruption", ["drain", "karpenter"])
def test_a_prestop_sleep_is_enough_where_pods_are_evicted(spot, tmp_path, disruption):
    drill(spot, tmp_path, objects(ACCEPT_SECONDS=0), disruption=disruption).assert_drained()


@slow
def test_in_a_node_shutdown_it_is_not_and_the_printed_fix_passes(spot, tmp_path):
    manifests = [*objects(ACCEPT_SECONDS=0), NO_EVICTIONS]
    (finding, *_) = drill(spot, tmp_path, manifests, cloud="gcp").findings
    assert (finding.kind, finding.severity) == ("ready-while-stopping", "error")

    retries, delay = re.search(r"--retries (\d+) --retry-delay (\d+)", finding.fix).groups()
    drill(spot, tmp_path, manifests, cloud="gcp", retries=retries, retry_delay=delay).assert_drained()

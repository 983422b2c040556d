"""Each kind of owner has a drill that passes and one that fails."""

import pytest

from spot_chaos.scenario.model import Scenario
from support.drills import objects, write

slow = pytest.mark.slow
WORK = "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(143)); print('working'); time.sleep(9)"
IGNORE_DISRUPTIONS = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}


def drill(spot, tmp_path, manifests, **options):
    defaults = {"manifests": write(tmp_path, manifests), "path": "/work?ms=300", "eviction_delay": 0}
    return spot.run(Scenario.of(defaults | options))


def cause(result):
    return result.verdict, result.findings[0].kind


def as_kind(kind, version="apps/v1", **changes):
    workload, service = objects(**changes)
    if kind == "DaemonSet":
        del workload["spec"]["replicas"]
    return [workload | {"kind": kind, "apiVersion": version}, service]


def job(kind, **spec):
    container = {"name": "work", "image": "spot-chaos/faulty:dev", "command": ["python3", "-uc", WORK]}
    spec |= {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    if kind == "CronJob":
        spec = {"schedule": "0 3 * * *", "jobTemplate": {"spec": spec}}
    return [{"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": "nightly"}, "spec": spec}]


def pods(*names):
    workload, service = objects()
    template = workload["spec"]["template"]
    bare = {"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]}
    return [*(bare | {"metadata": template["metadata"] | {"name": name}} for name in names), service]


@slow
@pytest.mark.parametrize(("kind", "version"), [("Rollout", "argoproj.io/v1alpha1"), ("StatefulSet", "apps/v1")])
def test_an_owner_with_replicas(spot, tmp_path, kind, version):
    drill(spot, tmp_path, as_kind(kind, version)).assert_drained()
    assert cause(drill(spot, tmp_path, as_kind(kind, version, GRACEFUL="false"))) == ("fail", "no-drain")


@pytest.mark.parametrize("kind", ["Job", pytest.param("CronJob", marks=slow)])
def test_a_reclaim_uses_up_a_jobs_backoff_limit(spot, tmp_path, kind):
    assert cause(drill(spot, tmp_path, job(kind))) == ("fail", "backoff-used-up")


@slow
@pytest.mark.parametrize(("kind", "disruption"), [("Job", "drain"), ("CronJob", "node-shutdown")])
def test_a_job_that_ignores_disruptions_is_finished_by_its_next_pod(spot, tmp_path, kind, disruption):
    result = drill(spot, tmp_path, job(kind, podFailurePolicy=IGNORE_DISRUPTIONS), disruption=disruption)
    result.assert_drained()
    assert (result.findings, "recovery" in result.report.not_checked) == ([], False)


@slow
def test_karpenter_stops_a_daemon_and_a_drain_does_not(spot, tmp_path):
    result = drill(spot, tmp_path, as_kind("DaemonSet"), disruption="karpenter")
    result.assert_drained()
    assert "recovery" in result.report.not_checked
    assert cause(drill(spot, tmp_path, as_kind("DaemonSet"), window=5)) == ("fail", "eviction-blocked")


@slow
def test_a_bare_pod_needs_another_behind_its_service(spot, tmp_path):
    drill(spot, tmp_path, pods("one", "other"), workload="pod/one").assert_drained()
    result = drill(spot, tmp_path, pods("one"))
    assert cause(result) == ("fail", "capacity-gap")
    assert "Deployment" in result.findings[0].fix

"""Notices as pods see them, handlers of the user's own, and waves."""

import json
import shutil

import pytest

from spot_chaos.scenario.clouds import WELL_KNOWN_ADDRESSES
from support.drills import HEALTHY, QUICK, ROOT, cli, events, kinds, objects, report, sh, write

LOAD = {"path": "/work?ms=300"}


def assert_holds_the_metadata_addresses(node):
    """By reading alone: nothing is ever sent to them."""
    (loopback,) = json.loads(sh("docker", "exec", node, "ip", "-json", "address", "show", "lo"))
    held = {address["local"] for address in loopback["addr_info"]}
    assert {address for address in WELL_KNOWN_ADDRESSES if ":" not in address or "::1" in held} <= held


def test_two_nodes_answer_differently_at_the_same_moment(spot, spot_cluster, spot_metadata):
    app = spot.deploy(HEALTHY)
    (doomed,) = app.doomed_nodes
    spot_metadata.notice(doomed)

    kubectl = ["kubectl", "--kubeconfig", spot_cluster.kubeconfig, "--cache-dir", "", "--namespace", app.namespace]
    url = f"{app.metadata_url}/latest/meta-data/spot/termination"
    read = f"import urllib.request as r; print(r.urlopen('{url}', timeout=10).read().decode())"
    for pod, node in app.pods.items():
        expected = "termination=yes" if node == doomed else "termination=not"
        assert sh(*kubectl, "exec", pod, "--", "python3", "-c", read).strip() == expected
        assert sh("docker", "exec", node, "curl", "--noproxy", "*", "-sS", "-m", "10", url).strip() == expected
        assert_holds_the_metadata_addresses(node)
        assert "-d 169.254.169.254/32 -p tcp" in sh("docker", "exec", node, "iptables", "-t", "nat", "-S", "SPOT-CHAOS")
    assert len(set(app.pods.values())) == 2


@pytest.mark.alone
@pytest.mark.slow
def test_a_killed_node_comes_back_holding_the_metadata_addresses(spot, spot_cluster):
    app = spot.deploy(HEALTHY)
    (name,) = app.doomed_nodes
    booted = sh("docker", "inspect", "--format", "{{.State.StartedAt}}", name)
    with app.load(**LOAD):
        result = spot.reclaim(app, no_notice=True)

    assert [pod.outcome for pod in result.pods] == ["killed-with-node"]
    assert {loss.error for loss in result.report.losses} <= {"timeout", "connect-timeout", "unreachable"}
    assert sh("docker", "inspect", "--format", "{{.State.StartedAt}}", name) != booted
    (node,) = [node for node in spot_cluster.spot if node.name == name]
    node.wait_for("systemctl is-active kubelet", "the kubelet")
    assert_holds_the_metadata_addresses(name)


@pytest.mark.alone
@pytest.mark.parametrize("with_token", [True, False])
@pytest.mark.slow
def test_a_handler_of_my_own(spot, tmp_path, with_token):
    handler = shutil.copytree(ROOT / "tests/e2e/handler", tmp_path / "handler")
    if not with_token:
        (handler / "daemonset.yaml").write_text((handler / "daemonset.yaml").read_text().replace('"true"', '"false"'))
    app = spot.deploy(HEALTHY, handler, cloud="aws", handler="none")
    with app.load(**LOAD):
        result = spot.reclaim(app, window=60 if with_token else 5)

    (node,) = result.report.nodes
    assert not events(result.folder, "eviction")
    if with_token:
        result.assert_drained()
        assert 0 < node.first_read_at < node.acted_at
    else:
        assert (result.verdict, result.findings[0].kind) == ("fail", "notice-missed")
        assert "401" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cloud", "outcome"), [("aws", "drained"), ("azure", "killed-with-node"), ("gcp", "killed-at-grace")]
)
def test_a_service_that_needs_forty_seconds(spot, tmp_path, cloud, outcome):
    app = spot.deploy(write(tmp_path, objects(grace=60, FLUSH_SECONDS=40)), cloud=cloud)
    with app.load(**LOAD):
        result = spot.reclaim(app)

    assert [pod.outcome for pod in result.pods] == [outcome]
    assert result.verdict == ("pass" if cloud == "aws" else "fail")


@pytest.mark.slow
def test_a_wave_under_a_budget_with_slow_replacements_is_blocked(tmp_path):
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "one-at-a-time"}}
    budget["spec"] = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "service"}}}
    manifests, out = write(tmp_path, [*objects(replicas=3), budget]), tmp_path / "out"
    wave = ["--nodes", 2, "--stagger", 1, "--jitter", 1, "--replacement-delay", 15, "--window", 10]

    assert cli("run", manifests, *QUICK, *wave, "--out", out).returncode == 1
    first, second = sorted(report(out)["nodes"], key=lambda node: node["notice_at"])
    assert second["deadline_at"] >= first["deadline_at"] + 0.9
    assert sorted(pod["outcome"] for pod in report(out)["pods"]) == ["drained", "killed-with-node"]
    assert kinds(out)[0] == "eviction-blocked"
    assert "one-at-a-time" in report(out)["findings"][0]["summary"]


@pytest.mark.slow
def test_the_control_tells_a_reclaims_fault_from_every_shutdowns(spot):
    app = spot.deploy(HEALTHY, control=True, handler="none")
    with app.load(**LOAD):
        result = spot.reclaim(app, window=2)

    control = result.report.control
    assert (control.pods, control.drained, control.requests.lost) == (2, 2, 0)
    assert control.requests.ok > 0
    assert result.findings[0].kind == "notice-missed"
    assert result.requests.lost > 0

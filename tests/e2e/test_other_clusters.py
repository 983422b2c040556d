"""A cluster that is not ours: pytest-kind's, and the same one treated as a staging cluster."""

import json
import os
import shutil
import uuid
from pathlib import Path

import pytest
from pytest_kind import KindCluster

from spot_chaos._util.waiting import poll
from spot_chaos.cluster.engine import node_image
from spot_chaos.cluster.kind_program import find_kind
from support.drills import HEALTHY, QUICK, ROOT, Running, cli, events, kinds, objects, report, sh, write

pytestmark = pytest.mark.own_cluster

OVERRIDE = """
from pathlib import Path
import pytest
from pytest_kind import KindCluster

@pytest.fixture(scope="session")
def kind_cluster():
    cluster = KindCluster({name!r}, Path({kubeconfig!r}), kind_path=Path({kind!r}))
    cluster.create(config_file={config!r})
    return cluster
"""


def created(folder, config):
    name, networks = f"theirs-{uuid.uuid4().hex[:6]}", sh("docker", "network", "list", "--format", "{{.Name}}").split()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        programs = {"kind_path": find_kind(), "kubectl_path": Path(shutil.which("kubectl"))}
        cluster = KindCluster(name, folder / "kubeconfig", image=node_image(), **programs)
    try:
        cluster.create(config_file=config)
        cluster.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")
        yield cluster
    finally:
        cluster.delete()
        if "kind" not in networks:
            sh("docker", "network", "rm", "kind")


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    yield from created(tmp_path_factory.mktemp("theirs"), ROOT / "clusters/pytest-kind.yaml")


@pytest.fixture
def one_node(tmp_path):
    yield from created(tmp_path, None)


def state(cluster):
    nodes = json.loads(cluster.kubectl("get", "nodes", "-o", "json"))["items"]
    inside = "ip -brief address show lo; iptables -t nat -S | grep SPOT; ctr -n k8s.io images list -q; "
    inside += "ls /etc/systemd/system/kubelet.service.d/*"
    return {
        "nodes": [(node["spec"], node["metadata"]["labels"]) for node in nodes],
        "objects": cluster.kubectl("get", "namespaces,services,deployments", "--all-namespaces", "-o", "name"),
        "insides": [sh("docker", "exec", node["metadata"]["name"], "bash", "-c", f"{inside}; true") for node in nodes],
    }


def run_pytest_on(cluster, folder):
    settings = {"name": cluster.name, "kubeconfig": str(cluster.kubeconfig_path), "kind": str(cluster.kind_path)}
    (folder / "conftest.py").write_text(OVERRIDE.format(config=str(ROOT / "clusters/pytest-kind.yaml"), **settings))
    (folder / "spot-chaos.toml").write_text(f'manifests = "{HEALTHY}"\npath = "/work?ms=300"\neviction_delay = 0')
    with Running("pytest", "spot-chaos.toml", "--spot-kind-cluster", cwd=folder) as run:
        return run.wait(), run.output


@pytest.mark.slow
def test_pytest_kinds_cluster_is_left_as_it_was_found(theirs, tmp_path):
    before = state(theirs)
    code, output = run_pytest_on(theirs, tmp_path)
    assert code == 0, output
    assert f"killed {theirs.name}-worker2" in output
    assert state(theirs) == before


@pytest.mark.slow
def test_a_one_node_cluster_gets_the_override(one_node, tmp_path):
    code, output = run_pytest_on(one_node, tmp_path)
    assert code == 1
    assert 'cluster.create(config_file="pytest-kind.yaml")' in output


@pytest.mark.slow
def test_a_staging_cluster_needs_an_opt_in_and_is_restored(theirs, tmp_path):
    theirs.load_docker_image("spot-chaos/faulty:dev")
    node, kill = f"{theirs.name}-worker2", "docker kill {node}"
    entry = sh("docker", "inspect", "--format", "{{.NetworkSettings.Networks.kind.IPAddress}}", f"{theirs.name}-worker")
    staging = ["--kubeconfig", theirs.kubeconfig_path, "--context", f"kind-{theirs.name}", "--kill-command", kill]
    staging += ["--restore-command", "docker start {node}", "--out", tmp_path / "out"]
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "KUBECONFIG": os.devnull}

    marker = ("--marker", "shutdown finished")

    def drill(node_port, **changes):
        workload, service = objects(prestop=3, **changes)
        service["spec"]["type"], service["spec"]["ports"][0]["nodePort"] = "NodePort", node_port
        url = f"http://{entry.strip()}:{node_port}"
        return cli("run", write(tmp_path, [workload, service]), *QUICK, *staging, "--url", url, *marker, env=env)

    refused = drill(30100)
    assert refused.returncode == 2
    assert "spot-chaos/reclaimable=true" in refused.stderr

    theirs.kubectl("label", "node", node, "spot-chaos/reclaimable=true")
    theirs.kubectl("taint", "node", node, "spot-chaos/capacity-")
    before = state(theirs)
    booted = sh("docker", "inspect", "--format", "{{.State.StartedAt}}", node)
    passed = drill(30100)
    assert passed.returncode == 0, passed.stdout + passed.stderr
    assert [pod["node"] for pod in report(tmp_path / "out")["pods"]] == [node]
    assert not events(tmp_path / "out", "signal")
    assert sh("docker", "inspect", "--format", "{{.State.StartedAt}}", node) != booted

    assert drill(30101, FAULT="lost-marker").returncode == 1
    assert kinds(tmp_path / "out") == ["lost-marker"]
    poll(lambda: "spot-chaos" not in theirs.kubectl("get", "namespaces"), seconds=90, what="the namespaces", every=1)
    assert state(theirs) == before

"""Manifests as people have them."""

import itertools
import json
import shutil

import pytest

from spot_chaos import BadInput
from spot_chaos.cluster.images import copy_images, local_images
from support.drills import HEALTHY, QUICK, ROOT, cli, events, kinds, objects, report, sh, through_shell, write


@pytest.mark.slow
def test_a_list_on_standard_input_with_a_spot_pool_a_crd_and_a_swapped_image(tmp_path):
    pool = {
        "nodeSelector": {"karpenter.sh/capacity-type": "spot"},
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}],
    }
    greedy = {"image": "registry.invalid/service:${TAG}", "resources": {"requests": {"cpu": "512"}}}
    workload, service = objects(pod=pool, container=greedy)
    service["spec"]["type"] = "LoadBalancer"
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [version],
        },
    }
    widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "one"}}
    monitor = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "service"}}
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": [widget, monitor, workload, service, definition]})

    run = cli("run", "-", *QUICK, "--image", "spot-chaos/faulty:dev", "--out", tmp_path, input=listed)

    assert run.returncode == 0, run.stdout + run.stderr
    altered = "\n".join(report(tmp_path)["alterations"])
    for words in ("nodeSelector", "ClusterIP", "cpu requests", "ServiceMonitor/service was left out", "in place of"):
        assert words in altered
    assert "Widget" not in altered
    assert cli("report", tmp_path, env={"PATH": "/nonexistent"}).returncode == 0


@pytest.mark.parametrize(
    ("container", "reason"),
    [
        (
            through_shell("echo '::error::no database'; exit 7"),
            r"(?s)keeps exiting, with 7.*Events:.*\\::error::no database",
        ),
        ({"command": ["/no/such/program"]}, "/no/such/program"),
        ({"securityContext": {"runAsNonRoot": True, "runAsUser": 0}}, "CreateContainerConfigError"),
        ({"ports": [{"name": "http", "containerPort": 8080, "protocol": "HTTP"}]}, "HTTP"),
    ],
    ids=["crashes", "no-program", "forbidden-user", "invalid"],
)
@pytest.mark.slow
def test_a_pod_that_cannot_start_says_why(spot, tmp_path, container, reason):
    with pytest.raises(BadInput, match=reason):
        spot.deploy(write(tmp_path, objects(container=container)))


@pytest.mark.slow
def test_a_pod_that_stays_unready_is_inconclusive_with_its_events_and_log(tmp_path):
    probe = {"readinessProbe": {"httpGet": {"path": "/nowhere", "port": 8080}, "periodSeconds": 1}}
    run = cli("run", write(tmp_path, objects(container=probe)), "--ready-timeout", 10, "--out", tmp_path / "out")
    assert run.returncode == 3
    summary = report(tmp_path / "out")["findings"][0]["summary"]
    assert "statuscode: 404" in summary
    assert "listening on port 8080" in summary


def test_kube_proxy_has_a_share_of_the_cpu_on_every_node(spot_cluster):
    pods = spot_cluster.api.items("/api/v1/namespaces/kube-system/pods", labelSelector="k8s-app=kube-proxy")
    assert {pod["status"]["qosClass"] for pod in pods} == {"Burstable"}


def test_no_node_is_favoured_once_the_cluster_has_started(spot_cluster):
    assert spot_cluster.kubeconfig.exists()
    nodes = [node.id for node in [*spot_cluster.on_demand, *spot_cluster.spot]]
    assert len(set(sh("docker", "inspect", "--format", "{{.HostConfig.CpuShares}}", *nodes).split())) == 1


def test_the_labs_anchor_has_a_devices_cgroup_of_its_own_where_it_runs(spot_cluster):
    """Without one, systemd removes the slice's from under the kubelet, and one start in ten stalls."""
    script = """systemctl is-active --quiet cgroup-anchor || exit 0
        grep :devices: /proc/$(systemctl show --property MainPID --value cgroup-anchor)/cgroup"""
    cgroups = spot_cluster.on_demand[0].run(script).split()
    assert [each for each in cgroups if not each.endswith("-burstable.slice/cgroup-anchor.service")] == []


def test_kube_proxy_is_prompt_only_where_the_load_enters_and_works_as_in_a_large_cluster(spot, spot_cluster):
    app = spot.deploy(HEALTHY)
    (doomed,) = [node for node in spot_cluster.spot if node.name in app.doomed_nodes]

    def sync_period(node):
        (config,) = json.loads(node.run("curl --noproxy '*' -sf 127.0.0.1:10249/configz")).values()
        return config["MinSyncPeriod"]

    assert {sync_period(node) for node in spot_cluster.on_demand} == {"1ms"}
    assert sync_period(doomed) == "1s"
    # In a large cluster, kube-proxy leaves out the comments that name each endpoint.
    rules = doomed.wait_for("iptables-save | grep -e '-A KUBE-SEP-.*:8080'", "the pods' rules", "iptables-save")
    assert not [rule for rule in rules.splitlines() if rule.endswith(":8080") and "--comment" in rule]


@pytest.mark.slow
def test_a_stateful_service_that_crashes_until_its_database_is_up(spot, tmp_path):
    needs_its_database = through_shell("bash -c '</dev/tcp/db/80' || exit 1")
    needs_its_database["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    workload, service = objects(container=needs_its_database)
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": "gp3", "accessModes": ["ReadWriteOnce"]}}
    workload["kind"], workload["spec"]["volumeClaimTemplates"] = "StatefulSet", [claim]
    database = json.dumps(objects(replicas=1, STARTUP_SECONDS=5)).replace('"service"', '"db"')

    app = spot.deploy(write(tmp_path, [workload, service, *json.loads(database)]), workload="service")
    with app.load(path="/work?ms=300"):
        result = spot.reclaim(app, eviction_delay=0)

    result.assert_drained()
    assert "StatefulSet/service got an empty folder for data" in result.report.alterations
    assert max(started.get("restarts", 0) for started in events(result.folder, "started")) >= 2


@pytest.mark.slow
def test_a_rebuilt_image_replaces_the_one_on_the_nodes(spot, tmp_path):
    for build in ("first", "second"):
        recipe = f"FROM spot-chaos/faulty:dev\nENV BUILD={build}\n"
        sh("docker", "build", "--quiet", "--tag", "spot-chaos/rebuilt", "-", input=recipe)
        container = through_shell('echo "build $BUILD"') | {"image": "spot-chaos/rebuilt"}
        result = spot.reclaim(spot.deploy(write(tmp_path, objects(container=container, prestop=0))), eviction_delay=0)
        assert result.findings[0].kind == "no-traffic"
        assert {log["text"] for log in events(result.folder, "log") if "build" in log["text"]} == {f"build {build}"}


@pytest.mark.slow
def test_an_image_that_the_nodes_have_is_not_copied_again(spot, spot_cluster, tmp_path):
    names = spot.deploy(HEALTHY).pods.values()
    nodes = [node for node in [*spot_cluster.on_demand, *spot_cluster.spot] if node.name in names]
    imported = []
    copy_images(local_images(["spot-chaos/faulty:dev"]), nodes, imported.append, folder=tmp_path / "x", mounted=False)
    assert (len(nodes), imported) == (2, [])


@pytest.mark.alone
@pytest.mark.slow
def test_the_helm_example_keeps_its_database_off_the_doomed_node(tmp_path):
    shutil.copytree(ROOT / "examples/spring-postgres/chart", tmp_path / "chart")
    run = cli("run", "chart", "--path", "/orders", "--gc-log", "--allow-lost", 1, cwd=tmp_path)

    out = tmp_path / "spot-chaos-out"
    assert run.returncode == 0, run.stdout + run.stderr
    assert {loss["error"] for loss in report(out)["losses"]} <= {"status 400"}  # Tomcat's race: docs/repeatability.md
    assert [eviction["pod"] for eviction in events(out, "eviction")] == [pod["name"] for pod in report(out)["pods"]]
    assert any(" Pause " in log["text"] for log in events(out, "log"))


@pytest.mark.alone
@pytest.mark.slow
def test_the_kustomize_example_runs_in_its_own_namespace_by_command_and_by_pytest(tmp_path):
    shutil.copytree(ROOT / "examples/nginx-kustomize", tmp_path, dirs_exist_ok=True)
    run = cli("run", cwd=tmp_path)

    assert run.returncode == 0, run.stdout + run.stderr
    assert not events(tmp_path / "spot-chaos-out", "deployed")[0]["namespace"].startswith("spot-chaos-")
    assert "1 passed" in sh("pytest", "spot-chaos.toml", "--spot-eviction-delay", "0", cwd=tmp_path)


@pytest.mark.alone
@pytest.mark.slow
def test_drills_side_by_side_do_not_touch_each_other(tmp_path):
    (tmp_path / "bad").mkdir()
    (tmp_path / "spot-chaos.toml").write_text(f"""
        path = "/work?ms=1000"
        eviction_delay = 5
        [[drill]]
        name = "good"
        manifests = "{HEALTHY}"
        [[drill]]
        name = "bad"
        manifests = "{write(tmp_path / "bad", objects(GRACEFUL="false"))}"
    """)
    run = cli("run", "--jobs", 3, "--repeat", 2, cwd=tmp_path)

    out = tmp_path / "spot-chaos-out"
    assert run.returncode == 1, run.stdout + run.stderr
    assert [kinds(out / f"good/run-{n}") for n in (1, 2)] == [[], []]
    assert [kinds(out / f"bad/run-{n}")[0] for n in (1, 2)] == ["no-drain", "no-drain"]
    spans = sorted((events(each, "deployed")[0]["t"], events(each, "closed")[0]["t"]) for each in out.glob("*/run-*"))
    assert any(later[0] < earlier[1] for earlier, later in itertools.pairwise(spans))
    assert "median" in run.stdout

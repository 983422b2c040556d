"""Nothing left behind, and nothing else touched."""

import json
import select
import signal
import socket
import uuid
from pathlib import Path

import psutil
import pytest

from spot_chaos._util.waiting import poll
from support.drills import COMMAND, HEALTHY, QUICK, Running, cli, events, report, sh

pytestmark = pytest.mark.own_cluster
slow = pytest.mark.slow


def inventory():
    listings = (["ps", "--all"], ["volume", "list"], ["network", "list"])
    return [sorted(sh("docker", *listing, "--quiet").split()) for listing in listings]


def processes_with(env):
    mark = env["XDG_CACHE_HOME"]
    found = psutil.process_iter(["environ", "cmdline"])
    return [each.info["cmdline"] for each in found if (each.info["environ"] or {}).get("XDG_CACHE_HOME") == mark]


@pytest.fixture
def env(tmp_path):
    """Clusters of the test's own, which must all be gone when it ends."""
    before, own = inventory(), {"XDG_CACHE_HOME": str(tmp_path / f"cache-{uuid.uuid4()}")}
    yield own
    left, running = inventory(), processes_with(own)
    cli("down", env=own)
    assert left == before
    assert running == []


def start(front, tmp_path, env):
    if front == "command":
        return Running(COMMAND, "run", HEALTHY, *QUICK, cwd=tmp_path, env=env)
    (tmp_path / "spot-chaos.toml").write_text(f'manifests = "{HEALTHY}"\npath = "/work?ms=300"\neviction_delay = 0')
    return Running("pytest", "spot-chaos.toml", cwd=tmp_path, env=env)


@pytest.mark.parametrize(
    ("front", "number", "phase"),
    [
        ("command", signal.SIGINT, "getting the nodes ready"),
        ("pytest", signal.SIGTERM, "starting the pods"),
        ("command", signal.SIGTERM, "in preStop"),
        ("pytest", signal.SIGINT, "getting the nodes ready"),
        ("pytest", signal.SIGINT, "baseline"),
        ("command", signal.SIGINT, "killing the node"),
        ("command", signal.SIGTERM, "collecting the evidence"),
    ],
)
@slow
def test_an_interruption_leaves_nothing(tmp_path, env, front, number, phase):
    with start(front, tmp_path, env) as run:
        run.wait_for(phase)
        run.process.send_signal(number)
        code = run.wait()
    assert code == (130 if front == "command" else pytest.ExitCode.INTERRUPTED) or phase.startswith("collecting")
    assert "Traceback" not in run.output
    assert cli("report", tmp_path / "spot-chaos-out").returncode == 3 or phase.startswith("collecting")


@slow
def test_an_interruption_while_an_image_is_copied_leaves_no_archive(tmp_path, env):
    def archives():
        return list(Path(env["XDG_CACHE_HOME"]).glob("spot-chaos/clusters/*/*/images/*/*"))

    with start("command", tmp_path, env) as run:
        poll(archives, seconds=120, what="the image to be saved", every=0.01)
        run.process.send_signal(signal.SIGINT)
        assert run.wait() == 130
    assert "Traceback" not in run.output
    assert list(Path(env["XDG_CACHE_HOME"]).glob("spot-chaos/clusters/*/spot-chaos-*")) == []


@slow
def test_down_removes_a_killed_runs_cluster_but_not_a_living_ones(tmp_path, env):
    with start("command", tmp_path, env) as run:
        run.wait_for("baseline")
        assert cli("down", env=env).stdout.endswith("a run is using it\n")
        run.process.kill()
        poll(lambda: not processes_with(env), seconds=30, what="the load and the streams to end by themselves")
    assert cli("down", env=env).stdout.startswith("removed spot-chaos-")


@slow
def test_a_kept_cluster_is_mended_or_replaced(tmp_path, env):
    def cluster_of_a_passing_drill():
        run = cli("run", HEALTHY, *QUICK, "--out", tmp_path / "out", env=env)
        assert run.returncode == 0, run.stdout + run.stderr
        return report(tmp_path / "out")["pods"][0]["node"].rpartition("-")[0]

    kept = cli("up", "--nodes", 1, env=env).stdout.split("/")[-2]
    with start("command", tmp_path, env) as run:
        run.wait_for("in preStop")
        run.process.kill()
    sh("docker", "pause", f"{kept}-worker")
    assert cluster_of_a_passing_drill() == kept

    sh("docker", "kill", f"{kept}-control-plane")
    replacement = cluster_of_a_passing_drill()
    assert replacement != kept
    assert cli("down", env=env).stdout == f"removed {replacement}\n"


@slow
def test_two_runs_at_once_do_not_collide(tmp_path, env):
    for name in "ab":
        (tmp_path / name).mkdir()
    with start("command", tmp_path / "a", env) as one, start("pytest", tmp_path / "b", env) as other:
        one.wait_for("getting the nodes ready")
        assert "another run is writing" in cli("run", HEALTHY, cwd=tmp_path / "a", env=env).stderr
        assert (one.wait(), other.wait()) == (0, 0), one.output + other.output


def test_a_drill_through_loopback_ports_ignores_a_decoy_kubeconfig_and_proxy(tmp_path, env):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        config = {
            "current-context": "production",
            "contexts": [{"name": "production", "context": {"cluster": "production"}}],
            "clusters": [{"name": "production", "cluster": {"server": url}}],
        }
        (tmp_path / ".kube").mkdir()
        kubeconfig = tmp_path / ".kube/config"
        kubeconfig.write_text(json.dumps(config))
        before = kubeconfig.stat()
        proxies = {
            name: url for scheme in ("http", "https", "all") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
        }
        decoys = {"HOME": str(tmp_path), "KUBECONFIG": str(kubeconfig), "HELM_KUBEAPISERVER": url, "LOCUST_HOST": url}
        chart = tmp_path / "chart"
        (chart / "templates").mkdir(parents=True)
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: service, version: 1.0.0}")
        (chart / "templates/service.yaml").write_text(HEALTHY.read_text())

        route = {"SPOT_CHAOS_ROUTE": "loopback"}
        run = cli("run", chart, *QUICK, "--out", tmp_path / "out", env=env | proxies | decoys | route)

        assert run.returncode == 0, run.stdout + run.stderr
        assert select.select([decoy], [], [], 0)[0] == []
    after = kubeconfig.stat()
    assert (after.st_mtime_ns, after.st_atime_ns) == (before.st_mtime_ns, before.st_atime_ns)
    assert list(kubeconfig.parent.iterdir()) == [kubeconfig]
    assert events(tmp_path / "out", "deployed")[0]["attribution"] == "connections"


def test_doctor_finds_that_nodes_reach_the_metadata_server(env):
    run = cli("doctor", env=env)
    assert run.returncode == 0, run.stdout
    assert "ok      metadata server: nodes reach it" in run.stdout

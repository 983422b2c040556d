"""The gateway against each deadline, and `tune` on it."""

import pytest
import yaml

from support.drills import GATEWAY, cli, events, objects, report, write

pytestmark = pytest.mark.alone

# A backlog of 80 takes 8 s. By chance, the doomed pod's share of the load can be half of that.
SLOW = {"GATEWAY_WORKERS": 3, "GATEWAY_SHUTDOWN_DEADLINE": "60s"}
LOAD = {"path": "/tasks", "in_flight": 80}


@pytest.mark.slow
def test_a_hook_that_outlasts_the_window_dies_with_its_node(spot, tmp_path):
    app = spot.deploy(write(tmp_path, objects(GATEWAY, grace=300, prestop=2, **SLOW)), marker="shutdown finished")
    with app.load(**LOAD, timeout=20):
        result = spot.reclaim(app, window=6, eviction_delay=0)

    (pod,) = result.pods
    assert (result.verdict, result.findings[0].kind) == ("fail", "window-overrun")
    assert (pod.outcome, pod.exit_code) == ("killed-with-node", None)
    assert any(line.at > pod.signal_at for line in pod.log)
    assert f"log/{pod.name}/gateway" in [end["src"] for end in events(result.folder, "end")]
    assert {loss.error for loss in result.report.losses} == {"timeout"}


@pytest.mark.slow
def test_tune_takes_a_manifest_that_is_killed_at_grace_to_a_proven_one(tmp_path):
    manifest = write(tmp_path, objects(GATEWAY, grace=2, prestop=0, **SLOW))
    before = manifest.read_bytes()
    options = ["--path", "/tasks", "--in-flight", 80, "--marker", "shutdown finished", "--eviction-delay", 0]

    assert cli("run", manifest, *options, "--out", tmp_path / "as-is").returncode == 1
    assert [(pod["outcome"], pod["exit_code"]) for pod in report(tmp_path / "as-is")["pods"]] == [
        ("killed-at-grace", 137)
    ]

    tuned = cli("tune", manifest, *options, "--out", tmp_path / "tuned")
    assert tuned.returncode == 0, tuned.stderr
    spec = yaml.safe_load(tuned.stdout)["spec"]["template"]["spec"]
    (proof,) = events(tmp_path / "tuned/proof", "deployed")
    assert spec["terminationGracePeriodSeconds"] == proof["workload"]["grace_s"] > 33
    assert spec["containers"] == [{"name": "gateway", "lifecycle": {"preStop": {"sleep": {"seconds": 3}}}}]
    assert report(tmp_path / "tuned/proof")["verdict"] == "pass"
    assert manifest.read_bytes() == before


@pytest.mark.slow
def test_failing_fast_passes_where_the_clients_retry(spot, tmp_path):
    hurried = {
        "GATEWAY_SHUTDOWN_DEADLINE": "3500ms",
        "GATEWAY_SHUTDOWN_DEREGISTER": "1s",
        "GATEWAY_SHUTDOWN_FAIL_FAST": "2s",
    }
    app = spot.deploy(write(tmp_path, objects(GATEWAY, GATEWAY_WORKERS=6, **hurried)), marker="shutdown finished")
    with app.load(path="/tasks", in_flight=100, retries=2, retry_delay=3):
        result = spot.reclaim(app, eviction_delay=0)

    result.assert_drained()
    assert [pod.outcome for pod in result.pods] == ["failed-fast"]
    assert result.requests.lost_first_attempt > result.requests.lost == 0

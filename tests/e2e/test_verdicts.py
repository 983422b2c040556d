import pytest

from spot_chaos import BadInput, Inconclusive
from support.drills import HEALTHY, events, objects, through_shell, write

QUICK = {"path": "/work?ms=300", "eviction_delay": 0}


def drill(spot, manifests, **options):
    app = spot.deploy(manifests, **(QUICK | options))
    with app.load():
        return spot.reclaim(app)


def test_one_silent_pod_of_two_fails_the_drill_by_name(spot, tmp_path):
    silent = through_shell("case $(cat /etc/hostname) in *-1) export FAULT=lost-marker;; esac")
    workload, service = objects(replicas=3, container=silent)
    workload["kind"] = "StatefulSet"
    result = drill(spot, write(tmp_path, [workload, service]), doomed_pods=2, marker="shutdown finished")

    assert {pod.name: pod.outcome for pod in result.pods} == {"service-0": "drained", "service-1": "exited-undrained"}
    assert result.findings[0].pods == ["service-1"]
    with pytest.raises(AssertionError, match="service-1"):
        result.assert_drained()


def test_a_drill_with_no_traffic_is_inconclusive(spot):
    result = spot.reclaim(spot.deploy(HEALTHY), eviction_delay=0)
    assert result.findings[0].kind == "no-traffic"
    with pytest.raises(Inconclusive):
        result.assert_drained()


@pytest.mark.slow
def test_a_drill_with_no_doomed_pod_is_inconclusive(spot):
    result = drill(spot, HEALTHY, doomed_pods=0)
    assert (result.verdict, result.findings[0].kind) == ("inconclusive", "no-doomed-pod")


@pytest.mark.slow
def test_a_path_that_is_not_there_is_bad_input(spot):
    with pytest.raises(BadInput, match="404: check --path"):
        drill(spot, HEALTHY, path="/nowhere")


@pytest.mark.slow
def test_a_restart_before_the_notice_is_not_held_against_the_pod(spot, tmp_path):
    crash_once = through_shell("[ -e /state/ran ] || { touch /state/ran; echo shutdown finished; exit 1; }")
    crash_once["volumeMounts"] = [{"name": "state", "mountPath": "/state"}]
    manifests = objects(container=crash_once, pod={"volumes": [{"name": "state", "emptyDir": {}}]}, FAULT="lost-marker")
    result = drill(spot, write(tmp_path, manifests), marker="shutdown finished")

    assert {started["restarts"] for started in events(result.folder, "started") if started.get("restarts")} == {1}
    assert (result.verdict, result.findings[0].kind) == ("fail", "lost-marker")


@pytest.mark.slow
def test_a_worker_with_no_service_is_judged_by_its_jobs(spot, tmp_path):
    script = """
    trap 'echo shutdown finished; exit 0' TERM
    while :; do n=$((n + 1)); echo "took $HOSTNAME-$n"; sleep 1 & wait $!; echo "did $HOSTNAME-$n"; done
    """
    worker = {"command": ["bash", "-c", script], "ports": [], "readinessProbe": None}
    workload, _ = objects(container=worker, prestop=0)
    app = spot.deploy(write(tmp_path, [workload]), job_accepted=r"took (\S+)", job_finished=r"did (\S+)")
    result = spot.reclaim(app, eviction_delay=0, redelivery=0)

    assert (result.verdict, result.findings[0].kind) == ("fail", "accepted-work-lost")
    assert result.report.jobs.lost == 1


def test_secrets_and_hostile_lines_stay_out_of_the_reports(spot, tmp_path):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    secret["stringData"] = {"PASSWORD": "hunter2-of-the-database", "UNLUCKY": "shutdown"}
    leaky = through_shell(r"""printf 'password %s token s3cr3t-t0ken <script>x</script> \377 ]]>\n' "$PASSWORD" """)
    leaky["envFrom"] = [{"secretRef": {"name": "db"}}]
    manifests = write(tmp_path, [secret, *objects(container=leaky)])
    result = drill(spot, manifests, headers={"Authorization": "Bearer s3cr3t-t0ken"})

    result.assert_drained()
    written = "".join(path.read_text() for path in result.folder.rglob("*") if path.is_file())
    assert "password [redacted] token [redacted] <script>x</script> \ufffd" in written
    assert "hunter2" not in written
    assert "s3cr3t" not in written
    assert "<script>x" not in (result.folder / "report.html").read_text()


@pytest.mark.slow
def test_a_users_locustfile_goes_through_the_same_ledger(spot, tmp_path):
    (tmp_path / "users.py").write_text(
        "from locust import HttpUser, constant, task\n"
        "class Shopper(HttpUser):\n"
        "    wait_time = constant(0.1)\n"
        "    @task\n"
        "    def work(self):\n"
        "        self.client.get('/work?ms=1000')\n"
    )
    result = drill(spot, write(tmp_path, objects(GRACEFUL="false")), locustfile=tmp_path / "users.py")
    assert result.findings[0].kind == "no-drain"
    assert result.requests.lost == result.pods[0].lost > 0


def test_options_that_come_too_late_are_refused(spot):
    app = spot.deploy(HEALTHY)
    with pytest.raises(BadInput, match=r"does not take nodes: give it to deploy\(\)"):
        spot.reclaim(app, nodes=2)
    with pytest.raises(BadInput, match="did you mean 'window'"):
        spot.reclaim(app, windw=2)
    with pytest.raises(BadInput, match="reclaim the earlier deployment first"):
        spot.deploy(HEALTHY)

import subprocess
import sys

import pytest

from support.histories import History, gave_up, healthy, workload
from support.manifests import WEB_YAML, container, deployment, pdb, spot_chaos, write


def web(*sidecars, grace=None, replicas=2, **app):
    return deployment("web", container(**{"prestop": 3, **app}), *sidecars, grace=grace, replicas=replicas)


def statuses(document):
    return {item["name"]: item["status"] for item in document["workloads"][0]["checklist"]}


def test_grace_of_300_in_a_window_of_300_cannot_hold(budget):
    code, findings, document = budget(web(grace=300, prestop=5))
    assert (code, findings) == (1, ["error window-overrun"])
    assert "296 or less" in document["findings"][0]["fix"]
    [sheet] = document["workloads"]
    assert [sheet[key] for key in ("kind", "name", "grace_s", "prestop_s", "available_s")] == [
        "Deployment",
        "web",
        300,
        5,
        292,
    ]
    assert sheet["available_by_cloud"] == {
        "generic": 292,
        "alibaba": 292,
        "aws": 112,
        "azure": 22,
        "gcp": 10,
        "tencent": 112,
    }
    assert budget(web(grace=300), "--eviction-delay", 0)[0] == 1
    assert statuses(budget(web(grace=300), "--shutdown", 46)[2])["grace"] == "error"


def test_135_s_of_stages_cannot_hold_under_grace_of_120(budget):
    code, findings, document = budget(web(grace=120), "--shutdown", "2m15s")
    assert (code, findings) == (1, ["error grace-overrun"])
    assert "SIGKILL comes 117 s after" in document["findings"][0]["summary"]
    assert document["findings"][0]["fix"] == "preStop 3 s + drain 135 s needs grace of 168 s; you have 120."
    assert (statuses(document)["deadline"], statuses(document)["grace"]) == ("error", "error")
    code, findings, document = budget(web(grace=168), "--shutdown", 135)
    assert (code, findings) == (0, [])
    assert [name for name, status in statuses(document).items() if status == "ok"] == [
        "measured",
        "deadline",
        "grace",
        "prestop",
    ]


def test_where_no_grace_fits_it_says_how_much_faster(budget):
    code, findings, document = budget(web(), "--shutdown", 41, "--cloud", "Azure")
    assert (code, findings) == (1, ["error window-overrun"] * 2)
    assert "the node dies 24 s after" in document["findings"][1]["summary"]
    assert "must be 19 s faster" in document["findings"][1]["fix"]


@pytest.mark.parametrize(
    ("bodies", "arguments", "findings"),
    [
        (web(), [], []),
        (web(), ["--shutdown", 26.9], []),
        (web(), ["--shutdown", 27], ["error grace-overrun"]),
        (web(), ["--shutdown", 0], []),
        (web(), ["--window", "33s"], ["error window-overrun"]),
        (web(), ["--cloud", "gcp"], ["warning window-overrun", "warning ready-while-stopping"]),
        (web(grace=0), [], ["error grace-overrun"]),
        (web(prestop="rm /ready && sleep 120"), [], ["error grace-overrun"]),
        (web(prestop="curl localhost; sleep 40"), [], ["error grace-overrun"]),
        (web(prestop=28), ["--cloud", "azure"], ["error window-overrun"] * 2),
        (web(prestop={"exec": {"command": ["sleep 5"]}}), ["--shutdown", 1], ["error broken-prestop"]),
        (web(prestop="sleep 5", image="gcr.io/distroless/java"), [], ["warning broken-prestop"]),
        (web(prestop=None), ["--shutdown", 1], ["warning endpoint-race"]),
        (web(prestop=None, ports=[], replicas=1), [], []),
        (web(replicas=1), [], ["warning capacity-gap"]),
        ([web(replicas=1), pdb(minAvailable="80%")], [], ["error eviction-blocked", "warning capacity-gap"]),
        ([web(), pdb(minAvailable=1)], [], []),
        ([web(), pdb(minAvailable=1), pdb("twin", minAvailable=1)], [], ["error eviction-blocked"]),
        ([web(grace=15), pdb(maxUnavailable=0)], ["--cloud", "gcp"], ["warning ready-while-stopping"]),
        (web(command=["sh", "-c"], args=["java; true"]), [], ["warning signal-swallowed"]),
        (web(container("proxy")), [], ["warning sidecar-died-first"]),
        (web(container("proxy", prestop=10)), [], []),
        (web(container("proxy", prestop=10)), ["--shutdown", 8], ["warning sidecar-died-first"]),
        (web(env={"SERVER_SHUTDOWN": "IMMEDIATE"}), [], ["warning no-drain"]),
        (web(env={"SPRING_LIFECYCLE_TIMEOUT_PER_SHUTDOWN_PHASE": "1m"}), [], ["warning grace-overrun"]),
        (web(env={"SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE": "20000"}), ["--shutdown", 19], []),
        (web(env={"QUARKUS_SHUTDOWN_TIMEOUT": "PT10S"}), ["--shutdown", 20], ["warning drain-gave-up"]),
    ],
)
def test_the_faults_that_manifests_show(budget, bodies, arguments, findings):
    assert budget(bodies, *arguments)[:2] == (any("error" in one for one in findings), findings)


def test_an_unknown_hook_gives_null_and_an_upper_bound(budget):
    _, _, document = budget(web(prestop="curl localhost; sleep 15"), "--shutdown", 5)
    sheet = document["workloads"][0]
    assert (sheet["prestop_s"], sheet["prestop_at_least_s"], sheet["available_s"]) == (None, 15, 15)
    assert (statuses(document)["prestop"], statuses(document)["deadline"]) == ("unchecked", "warning")


def test_every_workload_is_read_also_those_that_a_drill_refuses(budget):
    bodies = [
        deployment("old", container(image="${IMAGE}", prestop=3), version="apps/v1beta2"),
        deployment("argo", container("b", prestop=3), kind="Rollout", version="argoproj.io/v1alpha1"),
        deployment("db", container(image="postgres"), grace=600),
    ]
    code, findings, document = budget(bodies, "--shutdown", 5)
    assert (code, findings) == (0, ["warning window-overrun"])
    assert [(one["name"], one["shutdown_s"]) for one in document["workloads"]] == [
        ("old", 5),
        ("argo", 5),
        ("db", None),
    ]
    assert budget(bodies, "--workload", "db")[:1] == (1,)
    assert [one["name"] for one in budget(bodies, "--container", "b")[2]["workloads"]] == ["argo"]


def test_the_text_names_the_line_and_the_conclusion(tmp_path):
    path = write(tmp_path, {"##[error]\x1b.yaml": WEB_YAML}) / "##[error]\x1b.yaml"
    text = spot_chaos("budget", path, "--shutdown", 41).stdout
    assert f"error grace-overrun  {tmp_path}/##\\[error]\\x1b.yaml:13\n" in text
    assert "Fix: preStop 5 s + drain 41 s needs grace of 76 s; you have 45." in text
    assert "gcp 10 s (too short)" in text
    assert text.endswith("The budget cannot hold on generic: 1 error, 0 warnings.\n")
    assert "Nothing rules the budget out" in spot_chaos("budget", "-", stdin=WEB_YAML).stdout
    assert "The budget holds on generic:" in spot_chaos("budget", path, "--shutdown", 4).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shutdown", "soon"], "--shutdown: 'soon' is not a duration"),
        (["--shutdown", 1, "--from-run", "out"], "either"),
        (["--from-run", "no-such-folder"], "cannot read no-such-folder"),
        (["--cloud", "mars"], "cloud: "),
        (["--disruption", "meteor"], "disruption: "),
    ],
)
def test_bad_options_are_refused(budget, arguments, message):
    code, text, _ = budget(web(), *arguments)
    assert code == 2
    assert message in text


def stored(tmp_path, history):
    return "--from-run", history.write(tmp_path / "history.jsonl").parent


def test_a_stored_run_gives_the_workload_the_cloud_and_the_times(budget, tmp_path):
    run = stored(tmp_path, History(cloud="aws", retries=2).evict(at=8).drain(at=12, seconds=10).kill_node(25))
    code, _, document = budget([web(prestop="/drain.sh"), deployment("other")], *run)
    [sheet] = document["workloads"]
    assert (code, sheet["cloud"], statuses(document)["retries"]) == (0, "aws", "ok")
    times = [sheet[key] for key in ("shutdown_s", "prestop_s", "eviction_delay_s", "available_s")]
    assert times == pytest.approx([10, 4, 8, 26])
    assert budget(web(grace=12), *run)[:2] == (1, ["error grace-overrun"])
    assert budget(web(), *run, "--cloud", "tencent")[2]["workloads"][0]["eviction_delay_s"] == 3


def test_a_bare_process_s_run_gives_only_its_time(budget, tmp_path):
    run = stored(tmp_path, healthy(app=workload(kind="Process", name="java"), window=40))
    sheet = budget(web(prestop="/drain.sh"), *run)[2]["workloads"][0]
    assert (sheet["shutdown_s"], sheet["prestop_s"], sheet["window_s"]) == (2, None, 300)


def test_a_series_gives_its_slowest_run(budget, tmp_path):
    for number, seconds in enumerate([2, 7, 3], 1):
        write(tmp_path, {f"run-{number}/history.jsonl": History().evict().drain(seconds=seconds).kill_node().encoded()})
    assert budget(web(), "--from-run", tmp_path)[2]["workloads"][0]["shutdown_s"] == 7
    assert "several workloads" in budget(web(), *stored(tmp_path, healthy(app=workload(name="other"))))[1]


def test_a_drain_that_never_finished_proves_no_budget(budget, tmp_path):
    killed = stored(tmp_path, History().evict().signal().force_kill(32.9).kill_node(40))
    code, findings, document = budget(web(), *killed)
    assert (code, findings, statuses(document)["measured"]) == (1, ["error grace-overrun"], "error")
    assert "never finished" in budget(web(grace=120), *killed)[1]
    assert "never finished" in budget(web(), *stored(tmp_path, gave_up()))[1]
    with_node = stored(tmp_path, History(window=20).evict().signal().kill_node(20))
    assert "more than 14 s" in budget(web(), *with_node)[2]["findings"][1]["summary"]


def test_a_run_that_timed_nothing_is_refused(budget, tmp_path):
    assert "inconclusive" in budget(web(), *stored(tmp_path, History()))[1]
    assert "stop signal" in budget(web(), *stored(tmp_path, History(handler="none", window=20).kill_node(20)))[1]


def test_it_loads_none_of_a_drill_s_machinery():
    command = [sys.executable, "-X", "importtime", "-c", "from spot_chaos.cli import main; main()", "budget", "-"]
    done = subprocess.run(command, input=WEB_YAML, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in loaded
    assert not loaded & {"kubernetes", "aiohttp", "httpx", "rich", "jinja2", "locust", "spot_chaos.judge.verdict"}
    assert not loaded & {"spot_chaos._util.shell", "spot_chaos._util.secrets"}

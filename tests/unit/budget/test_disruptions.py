"""The same manifests under a handler, under Karpenter and in a node shutdown."""

import pytest

from spot_chaos.history.events import Notice
from support.histories import NODE, T0, History
from support.manifests import container, deployment, node_pool, pdb, spot_chaos, write

AWS, KARPENTER, SHUTDOWN = ["--cloud", "aws"], ["--disruption", "karpenter"], ["--disruption", "node-shutdown"]
ANY_TAINT = [{"operator": "Exists"}]
CRITICAL = "system-cluster-critical"
BLOCKED, HELD, STAYS_READY = "error eviction-blocked", "warning eviction-blocked", "warning ready-while-stopping"


def web(*, grace=30, prestop=3, ports=(8080,), undisrupted=None, **pod):
    body = deployment("web", container(prestop=prestop, ports=ports), grace=grace, pod=pod)
    if undisrupted:
        body["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": undisrupted}
    return body


@pytest.mark.parametrize(
    ("bodies", "arguments", "disruption", "delay_s", "available_s"),
    [
        (web(grace=200), AWS, "drain", 3, 114),
        (web(grace=200, nodeSelector={"karpenter.sh/capacity-type": "spot"}), AWS, "karpenter", 0, 117),
        (web(grace=200), [*AWS, *KARPENTER, "--eviction-delay", 10], "karpenter", 10, 107),
        ([web(grace=100), node_pool("1m"), node_pool("48h")], AWS, "karpenter", 0, 56),
        ([web(grace=100), node_pool("1m")], [*AWS, "--eviction-delay", 10], "karpenter", 10, 46),
        ([web(grace=100), node_pool("1m")], [*AWS, "--disruption", "drain"], "drain", 3, 97),
        ([web(), node_pool("soon")], AWS, "karpenter", 0, 27),
        ([web(undisrupted="true"), node_pool("90s")], AWS, "karpenter", 60, 26),
        ([web(), pdb(maxUnavailable=0), node_pool("90s")], AWS, "karpenter", 60, 26),
        ([web(), node_pool("10s")], ["--cloud", "gcp"], "node-shutdown", 0, 12),
        (web(), [*AWS, *SHUTDOWN], "node-shutdown", 0, 12),
        (web(grace=10), SHUTDOWN, "node-shutdown", 0, 7),
    ],
)
def test_the_arithmetic_follows_the_disruption(budget, bodies, arguments, disruption, delay_s, available_s):
    [sheet] = budget(bodies, *arguments)[2]["workloads"]
    assert (sheet["disruption"], sheet["eviction_delay_s"], sheet["available_s"]) == (disruption, delay_s, available_s)


@pytest.mark.parametrize(
    ("bodies", "arguments", "findings"),
    [
        (web(undisrupted="true"), [], [BLOCKED]),
        (web(undisrupted="true"), ["--disruption", "drain"], []),
        (web(undisrupted="30m"), [], [HELD]),
        (web(undisrupted="false"), [], []),
        ([web(undisrupted="true"), node_pool("90s")], AWS, [HELD]),
        ([web(undisrupted="true"), node_pool("90s")], [*AWS, "--shutdown", 26], ["error grace-overrun", HELD]),
        ([web(undisrupted="true"), node_pool("2m")], AWS, [BLOCKED]),
        ([web(), pdb(maxUnavailable=0)], KARPENTER, [BLOCKED]),
        ([web(), pdb(maxUnavailable=0), node_pool("90s")], AWS, [HELD]),
        ([web(), pdb(minAvailable=1), pdb("twin", minAvailable=1), node_pool("48h")], AWS, [BLOCKED]),
        (web(tolerations=ANY_TAINT), [], []),
        ([web(tolerations=ANY_TAINT), node_pool("90s")], AWS, [BLOCKED]),
        (web(tolerations=[{"key": "karpenter.sh/disrupted", "effect": None}]), [], [BLOCKED]),
        (web(tolerations=[{"key": "spot", "operator": "Exists"}]), KARPENTER, []),
        (web(tolerations=None), KARPENTER, []),
        (web(priorityClassName=CRITICAL), KARPENTER, [HELD]),
        (web(priorityClassName=CRITICAL), [], []),
        ([web(), node_pool("20s")], [], ["warning window-overrun"]),
        ([web(), node_pool("20s")], ["--shutdown", 20], ["error grace-overrun", "warning window-overrun"]),
        (web(grace=15, prestop=None), SHUTDOWN, [STAYS_READY]),
        (web(grace=15, ports=[]), SHUTDOWN, []),
        ([web(grace=15, undisrupted="true"), pdb(maxUnavailable=0)], SHUTDOWN, [STAYS_READY]),
        (web(grace=15, prestop=None), ["--cloud", "gcp", "--disruption", "drain"], ["warning endpoint-race"]),
        (web(grace=15, ports=[], priorityClassName=CRITICAL), ["--cloud", "gcp"], ["warning window-overrun"]),
        (web(grace=10, ports=[], priorityClassName=CRITICAL), ["--cloud", "gcp"], []),
    ],
)
def test_the_checks_follow_the_disruption(budget, bodies, arguments, findings):
    assert budget(bodies, *arguments)[:2] == (any("error" in one for one in findings), findings)


def test_each_other_cloud_has_its_own_default(budget):
    def elsewhere(*arguments):
        available = budget([web(grace=100), node_pool("1m")], *arguments)[2]["workloads"][0]["available_by_cloud"]
        return [available[cloud] for cloud in ("aws", "azure", "gcp")]

    assert elsewhere() == elsewhere("--cloud", "gcp") == [56, 27, 12]
    assert elsewhere(*SHUTDOWN) == [12, 12, 12]


def test_the_grace_that_it_proposes_holds_for_a_pod_that_karpenter_overrules(budget):
    def overruled(grace):
        return budget([web(grace=grace, undisrupted="true"), node_pool("1m")], *AWS, "--shutdown", 54)

    assert "needs grace of 59 s" in overruled(30)[2]["findings"][0]["fix"]
    assert overruled(59)[:2] == (0, [HELD])


@pytest.mark.parametrize("prestop", [None, 5, 20, {"exec": {"command": ["sleep 5"]}}])
def test_no_advice_for_a_node_shutdown_is_to_sleep(budget, prestop):
    document = budget(web(prestop=prestop), "--cloud", "gcp", "--shutdown", 4)[2]
    [item] = (item for item in document["workloads"][0]["checklist"] if item["name"] == "prestop")
    advice = " ".join([item["text"], *(one["fix"] for one in document["findings"])])
    assert "moves no routing" in advice
    assert "{sleep:" not in advice
    assert "3-5 s" not in advice


def test_the_text_names_the_disruption_the_limit_and_the_line(tmp_path):
    path = write(tmp_path, {"a.json": [web(undisrupted="true"), node_pool("20s")]}) / "a.json"
    line = next(n for n, text in enumerate(path.read_text().splitlines(), 1) if "do-not-disrupt" in text)
    text = spot_chaos("budget", path, *AWS, "--shutdown", 25).stdout
    assert f"warning eviction-blocked  {path}:{line}\n" in text
    assert "No grace fits: the NodePool's terminationGracePeriod allows at most 19 s" in text
    assert "The budget cannot hold on aws under Karpenter:" in text


def test_a_stored_run_gives_its_disruption_unless_another_is_named(budget, tmp_path):
    history = History(cloud="aws").without(Notice)
    history.add(0, Notice(node=NODE, deadline=T0 + 300, disruption="karpenter")).evict(at=8).drain(at=11).kill_node(20)
    history.write(tmp_path / "history.jsonl")

    def judged_by(*arguments):
        [sheet] = budget(web(), "--from-run", tmp_path, *arguments)[2]["workloads"]
        return sheet["disruption"], sheet["eviction_delay_s"]

    assert judged_by() == ("karpenter", 8)
    assert judged_by(*SHUTDOWN) == ("node-shutdown", 0)


@pytest.mark.parametrize(
    ("disruption", "findings"), [("drain", [BLOCKED]), ("karpenter", [HELD]), ("node-shutdown", [])]
)
def test_a_daemon_set_is_stopped_late_or_never(budget, disruption, findings):
    agent = deployment("agent", container(ports=[]), kind="DaemonSet", grace=10)
    del agent["spec"]["replicas"]
    assert budget(agent, "--disruption", disruption)[1] == findings

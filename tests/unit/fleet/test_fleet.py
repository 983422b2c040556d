"""Which workloads `--all` drills, with what, and in which groups. tests/e2e has the drills."""

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import Altered
from spot_chaos.fleet.grouping import Candidate, needs_more_room, next_group, reached_from
from spot_chaos.fleet.members import members_of
from spot_chaos.fleet.planning import FleetManifests
from spot_chaos.kube import labels
from spot_chaos.scenario.file import read_scenarios
from support.histories import SURVIVOR, History, gave_up, healthy
from support.judging import judged
from support.manifests import body, container, deployment, pdb, service, spot_chaos
from support.plans import scenario_of

PROBE = {"httpGet": {"path": "up", "port": "http", "httpHeaders": [{"name": "Host", "value": "shop"}]}}
HTTP = [{"name": "http", "containerPort": 8080}]
DATABASE = deployment("db", container("db", "postgres:17", [5432]))


def services(*names, **fields):
    return [one for name in names for one in (deployment(name, container(name), **fields), service(name, app=name))]


def members(folder, *bodies, **options):
    return members_of([scenario_of(folder, *bodies, all=True, **options)])


def planned(found):
    manifests = FleetManifests(found, left_out := {})
    manifests.leave_out_unrunnable()
    return manifests, {each.scenario.name: each for each in found}, left_out


def groups(found, calls=(), most=32):
    manifests = planned(found)[0]
    waiting = [Candidate(each, manifests.plan(each), manifests.ties(each), most) for each in found]
    owners = {each.plan.scenario.name: each.plan.owner for each in waiting}
    names = []
    while waiting:
        group = next_group(waiting, {(owners[a], owners[b]) for a, b in calls}, workloads=len(found))
        names.append("".join(each.plan.scenario.name for each in group))
        waiting = [each for each in waiting if each not in group]
    return names


def test_stock_databases_helpers_and_empty_workloads_are_skipped_with_the_reason(tmp_path):
    agent, idle = deployment("agent", kind="DaemonSet"), deployment("old", replicas=0)
    reasons = {each.scenario.name: each.skipped for each in members(tmp_path, *services("a"), DATABASE, agent, idle)}
    assert reasons["a"] is None
    assert [reasons[name].partition(".")[0] for name in ("db", "agent", "old")] == [
        "Its image is a stock database, cache or broker",
        "It is a DaemonSet",
        "It has 0 replicas",
    ]


def test_workloads_of_one_name_get_folders_of_their_own(tmp_path):
    found = members(tmp_path, deployment(namespace="a"), deployment(namespace="b"))
    assert [each.scenario.name for each in found] == ["a-deployment-web", "b-deployment-web"]
    assert groups(found) == ["".join(each.scenario.name for each in found)]


def test_a_drill_that_names_a_workload_has_its_options_and_the_top_level_has_the_rest(tmp_path):
    scenario_of(tmp_path, *services("a", "b"), DATABASE)
    drills = '[[drill]]\nname = "first"\nworkload = "a"\npath = "/a"\n[[drill]]\nname = "db"\nworkload = "db"'
    (file := tmp_path / "spot-chaos.toml").write_text(f'manifests = "k8s"\npath = "/any"\n{drills}')
    found = members_of(read_scenarios(file, all_workloads=True))
    assert [(each.scenario.name, each.scenario.path, each.skipped) for each in found] == [
        ("first", "/a", None),
        ("db", "/any", None),
        ("b", "/any", None),
    ]
    assert len(read_scenarios(file)) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"service": "a"}, "about one workload"),
        ({"image": "shop/a:2"}, "CONTAINER=IMAGE"),
        ({"image": "nobody=shop/a:2"}, "CONTAINER=IMAGE"),
    ],
)
def test_an_option_for_one_workload_is_refused(tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        members(tmp_path, *services("a", "b"), **options)


def test_all_and_workload_exclude_each_other(tmp_path):
    run = spot_chaos("run", tmp_path, "--all", "--workload", "a", "--out", tmp_path / "out")
    assert (run.exit_code, "exclude each other" in run.stderr) == (2, True)


def test_the_probe_gives_the_path_unless_the_scenario_does(tmp_path):
    web = deployment("web", container(ports=HTTP, readinessProbe=PROBE))
    manifests, found, _ = planned(members(tmp_path, web, service()))
    plan = manifests.plan(found["web"])
    assert (plan.scenario.path, plan.scenario.headers, plan.loads_probe) == ("/up", {"Host": "shop"}, True)
    manifests, found, _ = planned(members(tmp_path, web, service(), path="/orders"))
    assert (manifests.plan(found["web"]).scenario.path, manifests.plan(found["web"]).loads_probe) == ("/orders", False)


def test_a_probe_on_another_port_is_not_loaded(tmp_path):
    web = deployment("web", container(readinessProbe={"httpGet": {"path": "/up", "port": 9090}}))
    manifests, found, _ = planned(members(tmp_path, web, service()))
    assert manifests.plan(found["web"]).scenario.path == "/"


def test_what_cannot_run_takes_only_its_own_workloads_with_it(tmp_path):
    needy = deployment("needy", container(envFrom=[{"secretRef": {"name": "keys"}}]))
    old_budget = pdb(minAvailable=1) | {"apiVersion": "policy/v1beta1"}
    broken = body("Secret", "keys", data={"key": "not base64!"})
    manifests, found, left_out = planned(members(tmp_path, *services("a", "web"), needy, broken, old_budget))
    assert left_out.keys() == {"Secret/keys", "Deployment/needy", "PodDisruptionBudget/web", "Deployment/web"}
    assert [str(each) for each in manifests.plan(found["a"]).manifests] == ["Deployment/a", "Service/a", "Service/web"]
    with pytest.raises(BadInput, match="policy/v1beta1"):
        manifests.plan(found["web"])


def test_a_workload_that_stands_by_keeps_its_image_and_one_pod(tmp_path):
    manifests, found, _ = planned(members(tmp_path, *services("a", "b", "c"), image="c=shop/c:2"))
    manifests.shrink_all_but([found["a"], found["b"]])
    first, second = manifests.plan(found["a"]), manifests.plan(found["b"])
    altered = Altered(first, Site(["spot"], "safe"), [second])
    specs = {one["metadata"]["name"]: one["spec"] for one in altered.objects if one["kind"] == "Deployment"}
    assert {
        name: (spec["replicas"], labels.WORKLOAD in spec["template"]["metadata"]["labels"])
        for name, spec in specs.items()
    } == {
        "a": (2, True),
        "b": (2, True),
        "c": (1, False),
    }
    assert specs["c"]["template"]["spec"]["containers"][0]["image"] == "shop/c:2"


def test_one_reclaim_holds_all_that_fit(tmp_path):
    found = members(tmp_path, *services(*"abcde"))
    assert groups(found) == ["abcde"]
    assert groups(found, most=2) == ["ab", "cd", "e"]
    assert groups(members(tmp_path, *services(*"abcde", replicas=100))) == ["ab", "cd", "e"]


def test_a_caller_is_kept_from_all_that_it_reaches(tmp_path):
    assert groups(members(tmp_path, *services(*"abcd")), calls=["ab", "bc"]) == ["ad", "b", "c"]
    assert reached_from("a", {("a", "b"), ("b", "a"), ("b", "c"), ("d", "a")}) == {"b", "c"}


def test_workloads_under_one_budget_or_service_take_turns(tmp_path):
    twins = [deployment(name, labels={"app": "web", "track": name}) for name in "ab"]
    assert groups(members(tmp_path / "1", *twins, *services("c"), service())) == ["ac", "b"]
    assert groups(members(tmp_path / "2", *twins, *services("c"), pdb(maxUnavailable=1))) == ["ac", "b"]


def test_only_a_doubt_that_the_crowd_can_have_caused_is_drilled_again():
    def unproven(takes_s):
        drill = History(spring=False, traffic=False).evict().signal().exit(6.1, 0).kill_node()
        return drill.request(5.9 - takes_s, 5.9, reused=True).request(9, 9 + takes_s, pod=SURVIVOR)

    starved = healthy().request(6.5, 16.5, "timeout", pod=SURVIVOR).pressure(-5, 45)
    assert [judged(each).verdict for each in (starved, unproven(0.1), unproven(0.001))] == ["inconclusive"] * 3
    drills = starved, unproven(0.1), unproven(0.001), healthy(), gave_up()
    assert [needs_more_room(judged(each)) for each in drills] == [True, True, False, False, False]
    assert [needs_more_room(judged(each), crowded=True) for each in (healthy(), gave_up())] == [False, True]

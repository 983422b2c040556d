from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spot_chaos._util.errors import BadInput
from spot_chaos.history import facts
from spot_chaos.manifests.describe import describe
from spot_chaos.manifests.patch import apply_proposal, proposal_patch
from spot_chaos.manifests.secrets import secret_values
from spot_chaos.manifests.target import check_runnable, find_target
from spot_chaos.scenario.model import Scenario
from support.manifests import WEB_YAML, body, container, deployment, manifests, pdb, read_whole, service, write


def described(*bodies):
    found = manifests(*bodies)
    return describe(found[0], "app", found)


def autoscaler(**spec):
    target = {"kind": "Deployment", "name": "web"}
    return body("HorizontalPodAutoscaler", "web", "autoscaling/v2", spec={"scaleTargetRef": target, **spec})


def test_each_container_has_its_role_and_its_hook():
    app = container(prestop=5, command=["java"], args=["-jar", "a.jar"], resources={"limits": {"memory": "1Gi"}})
    proxy = container("proxy", prestop={"httpGet": {"port": 15000}}, args=["--quiet"])
    init = [container("migrate"), container("mesh", restartPolicy="Always", prestop="sleep 2")]
    assert described(deployment("web", proxy, app, replicas=None, pod={"initContainers": init})) == facts.Workload(
        kind="Deployment",
        name="web",
        replicas=1,
        grace_s=30,
        containers=(
            facts.Container(name="proxy", role="sidecar", prestop="http", prestop_s=None),
            facts.Container(
                name="app", command=("java", "-jar", "a.jar"), prestop="sleep", prestop_s=5, memory_limit="1Gi"
            ),
            facts.Container(name="mesh", role="native-sidecar", prestop="exec", prestop_s=2),
        ),
    )


def test_each_setting_has_its_line(tmp_path):
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: p}\n"
    budget += "spec:\n  selector: {}\n  maxUnavailable: 0"
    found = read_whole([write(tmp_path, {"a.yaml": f"{WEB_YAML}        - name: proxy\n---\n{budget}"})])
    lines = {setting: place.line for setting, place in describe(found[0], "app", found).places.items()}
    assert lines == {
        "workload": 2, "replicas": 6, "grace": 13, "prestop": 19, "command": 15, "memory": 15, "sidecar": 21, "pdb": 28
    }  # fmt: skip


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({"env": {"BASE": "1", "WAIT": "$(BASE)5"}}, 15),
        ({"env": {"WAIT": "$(UNSET)5"}}, None),
        ({"env": [{"name": "WAIT", "valueFrom": {"configMapKeyRef": {"name": "c", "key": "IT"}}}]}, 7),
        ({"envFrom": [{"configMapRef": {"name": "c"}, "prefix": "WA"}]}, 7),
        ({"envFrom": [{"configMapRef": {"name": "c"}, "prefix": "WA"}, {"secretRef": {"name": "s"}}]}, None),
        ({"env": [{"name": "WAIT", "valueFrom": {"secretKeyRef": {"name": "s", "key": "WAIT"}}}]}, None),
    ],
)
def test_a_hook_s_variable_is_followed_into_config_maps_but_not_secrets(fields, seconds):
    others = body("ConfigMap", "c", data={"IT": "7"}), body("Secret", "s", stringData={"WAIT": "9"})
    assert described(deployment("web", container(prestop="sleep $WAIT", **fields)), *others).main.prestop_s == seconds


def expression(operator, *values):
    return {"matchExpressions": [{"key": "app", "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("replicas", "others", "allowed"),
    [
        (3, [pdb(minAvailable=2)], [1]),
        (3, [pdb(minAvailable=5)], [0]),
        (7, [pdb(minAvailable="50%")], [3]),
        (1, [pdb(maxUnavailable="10%")], [1]),
        (3, [pdb(maxUnavailable=0)], [0]),
        (None, [pdb(minAvailable="80%"), autoscaler()], [0]),
        (None, [pdb(minAvailable="80%"), autoscaler(minReplicas=5)], [1]),
        (5, [pdb(minAvailable=2), autoscaler(minReplicas=2)], [0]),
        (1, [pdb(minAvailable=1), deployment("canary", labels={"app": "web"})], [2]),
        (
            2,
            [pdb(minAvailable=1, selector=expression("In", "web")), pdb("b", selector=expression("NotIn", "web"))],
            [1],
        ),
        (2, [pdb(minAvailable=1, selector=expression("Exists")), pdb("b", selector=expression("DoesNotExist"))], [1]),
        (2, [pdb(minAvailable=1, selector=None)], []),
    ],
)
def test_a_disruption_budget_allows_what_its_controller_would(replicas, others, allowed):
    budgets = described(deployment(replicas=replicas), *others).disruption_budgets
    assert [budget.evictions_allowed for budget in budgets] == allowed


def test_secrets_are_known_in_both_forms():
    secret = body(
        "Secret", "s", data={"a": "aHVu\ndGVyMg==", "bad": "not base64", "none": ""}, stringData={"b": "swordfish"}
    )
    found = manifests(secret, body("ConfigMap", "c", data={"a": "public"}))
    assert secret_values(found) == {
        "hunter2",
        "aHVudGVyMg==",
        "aHVu\ndGVyMg==",
        "not base64",
        "swordfish",
        "c3dvcmRmaXNo",
    }
    assert "swordfish" not in repr(found)


def test_a_proposal_of_grace_alone_keeps_the_hook():
    found = manifests(deployment("web", container(prestop="/drain.sh"), namespace="shop"))
    target = find_target(found, Scenario())
    patch = proposal_patch(target, grace_s=60, prestop_s=None)
    assert patch["metadata"] == {"name": "web", "namespace": "shop"}
    assert patch["spec"] == {"template": {"spec": {"terminationGracePeriodSeconds": 60}}}
    apply_proposal(target, grace_s=60, prestop_s=None)
    workload = describe(target.workload, "app", found)
    assert (workload.grace_s, workload.main.prestop) == (60, "exec")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=200)
@given(st.data(), st.sampled_from([None, "", "x", -1, 0, 1.5, True, [], [None], {}, {"a": None}]))
def test_any_wrong_value_is_read_or_refused(tmp_path_factory, data, wrong):
    app = container(prestop="sleep $A", env={"A": "1"}, envFrom=[{"secretRef": {"name": "s"}}])
    bodies = [deployment("web", app), service(), pdb(minAvailable=1), autoscaler(), body("Secret", "s", data={"a": ""})]
    places = list(slots(bodies))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = wrong
    try:
        found = read_whole([write(tmp_path_factory.getbasetemp(), {"wrong.json": bodies}) / Path("wrong.json")])
        target = find_target(found, Scenario())
        check_runnable(found, target, Scenario())
    except BadInput:
        return
    assert describe(target.workload, target.container, found).main.name == target.container
    assert "" not in secret_values(found)

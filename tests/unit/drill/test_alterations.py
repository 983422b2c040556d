import copy

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import Altered, added_service, on_node
from spot_chaos.drill.deploying.requests import fit_requests
from spot_chaos.kube import labels
from support.manifests import body, container, deployment, service
from support.plans import plan_of

KIND = Site(["spot-1", "spot-2"], "safe", {"shop/app:2"}, {"cpu": "2", "memory": "4Gi"})
STAGING = Site(["spot-1", "spot-2"])
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ZONE = {"matchExpressions": [{"key": "zone", "operator": "Exists"}]}
SPOT_POOL = {
    "nodeSelector": {"pool": "spot"},
    "affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [ZONE]}}},
    "tolerations": [{"key": "pool", "operator": "Exists"}],
}


def named(altered, name, kind="Deployment"):
    return next(one for one in altered.objects if (one["kind"], one["metadata"]["name"]) == (kind, name))


def pod_spec(altered, name="web", kind="Deployment"):
    return named(altered, name, kind)["spec"]["template"]["spec"]


def terms(spec):
    return spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]


@pytest.mark.parametrize("site", [KIND, STAGING], ids=["kind", "staging"])
@pytest.mark.parametrize("cloud", ["generic", "gcp"])
def test_grace_hooks_commands_probes_and_limits_never_change(tmp_path, site, cloud):
    probe = {"httpGet": {"path": "/up", "port": 8080}, "periodSeconds": 7}
    kept = {
        "command": ["sh", "-c"],
        "args": ["exec serve"],
        "lifecycle": {"preStop": {"sleep": {"seconds": 4}}, "postStart": {"exec": {"command": ["warm"]}}},
        **dict.fromkeys(("readinessProbe", "livenessProbe", "startupProbe"), probe),
    }
    limits = {"cpu": "8", "memory": "16Gi"}
    app, proxy = (container(name, resources={"limits": limits}, **kept) for name in ("app", "proxy"))
    web = deployment("web", app, grace=47, pod={"initContainers": [proxy | {"restartPolicy": "Always"}], **SPOT_POOL})
    plan = plan_of(tmp_path, web, service(), cloud=cloud, image="shop/app:2", gc_log=True)
    before = copy.deepcopy([manifest.body for manifest in plan.manifests])

    spec = pod_spec(Altered(plan, site))

    assert spec["terminationGracePeriodSeconds"] == 47
    for each in (*spec["containers"], *spec["initContainers"]):
        assert {key: each[key] for key in kept} == kept
        assert each["resources"]["limits"] == limits
    assert [manifest.body for manifest in plan.manifests] == before


def test_on_kind_a_spot_pools_rules_go_and_the_report_says_so(tmp_path):
    altered = Altered(plan_of(tmp_path, deployment(pod=SPOT_POOL)), KIND)
    spec = pod_spec(altered)
    assert spec.keys().isdisjoint({"nodeSelector", "affinity"})
    assert [each["key"] for each in spec["tolerations"]] == ["pool", labels.CAPACITY, labels.CONTROL_PLANE]
    assert spec["schedulingGates"] == [{"name": labels.PLACEMENT_GATE}]
    assert "Deployment/web lost its nodeSelector and affinity" in altered.notes


def test_a_dependency_stays_on_the_survivor_and_a_daemon_runs_on_the_doomed_too(tmp_path):
    bodies = deployment(), deployment("db"), deployment("agent", kind="DaemonSet")
    plan = plan_of(tmp_path, *bodies, workload="web")
    altered = Altered(plan, KIND)
    assert terms(pod_spec(altered, "db")) == [{"matchFields": on_node("safe")}]
    assert terms(pod_spec(altered, "agent", "DaemonSet")) == [
        {"matchFields": on_node(name)} for name in ("safe", "spot-1", "spot-2")
    ]
    assert named(altered, "db")["spec"]["template"]["metadata"]["labels"].keys() == {"app", labels.DRILL, labels.OWNER}
    assert {one["metadata"]["labels"][labels.DRILL] for one in altered.objects} == {plan.id}


def test_on_staging_a_dependency_keeps_its_rules_and_avoids_every_doomed_node(tmp_path):
    plan = plan_of(tmp_path, deployment(), deployment("db", pod=SPOT_POOL), workload="web")
    spec = pod_spec(Altered(plan, STAGING), "db")
    avoided = [{"key": "metadata.name", "operator": "NotIn", "values": [name]} for name in STAGING.doomed]
    assert (spec["nodeSelector"], terms(spec)) == ({"pool": "spot"}, [{**ZONE, "matchFields": avoided}])


def test_only_on_kind_a_service_stays_inside_and_network_policies_go(tmp_path):
    outward = service("web", {"port": 80, "nodePort": 30080}, type="LoadBalancer", externalTrafficPolicy="Local")
    policy = body("NetworkPolicy", "deny", "networking.k8s.io/v1", spec={"podSelector": {}})
    plan = plan_of(tmp_path, deployment(), outward, policy)
    kind, staging = Altered(plan, KIND), Altered(plan, STAGING)
    inside = {"selector": {"app": "web"}, "ports": [{"port": 80}], "type": "ClusterIP"}
    assert named(kind, "web", "Service")["spec"] == inside
    assert named(staging, "web", "Service")["spec"] == outward["spec"]
    assert (len(kind.objects), len(staging.objects)) == (2, 3)


def test_a_workload_with_no_service_gets_one_that_selects_its_pods(tmp_path):
    altered = Altered(plan := plan_of(tmp_path, deployment()), KIND)
    spec = named(altered, added_service(plan), "Service")["spec"]
    assert spec["ports"] == [{"port": 8080}]
    assert spec["selector"][labels.OWNER] == plan.owner
    assert spec["selector"].items() <= named(altered, "web")["spec"]["template"]["metadata"]["labels"].items()


def test_a_swapped_in_local_image_is_never_pulled(tmp_path):
    web = deployment("web", container(imagePullPolicy="Always"), container("proxy", ports=(), imagePullPolicy="Always"))
    containers = pod_spec(Altered(plan_of(tmp_path, web, image="app=shop/app:2"), KIND))["containers"]
    assert [(each["image"], each["imagePullPolicy"]) for each in containers] == [
        ("shop/app:2", "Never"),
        ("shop/proxy:1", "Always"),
    ]


def test_the_gc_log_adds_to_the_users_java_options(tmp_path):
    plan = plan_of(tmp_path, deployment("web", container(env={"_JAVA_OPTIONS": "-Xmx1g"})), gc_log=True)
    *_, theirs, ours = pod_spec(Altered(plan, KIND))["containers"][0]["env"]
    assert theirs["value"] == "-Xmx1g"
    assert ours["value"].startswith("$(_JAVA_OPTIONS) -Xlog:gc")


def test_a_binding_follows_only_the_account_that_moved(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": "default"} for name in ("web", "other")]
    binding = body("RoleBinding", "read", "rbac.authorization.k8s.io/v1", subjects=subjects)
    plan = plan_of(tmp_path, deployment(), body("ServiceAccount", "web"), binding)
    moved = named(Altered(plan, KIND), "read", "RoleBinding")["subjects"]
    assert [subject["namespace"] for subject in moved] == [plan.id, "default"]


def fitted(*resources, replicas=1):
    containers = [container(f"c{number}", resources=each) for number, each in enumerate(resources)]
    notes = fit_requests([deployment("web", *containers, replicas=replicas), service()], KIND.capacity)
    return [each["resources"]["requests"] for each in containers], notes


def test_requests_that_fit_are_left_as_written():
    assert fitted({"requests": {"cpu": 0.5, "memory": "1Gi"}}) == ([{"cpu": 0.5, "memory": "1Gi"}], [])


def test_a_container_with_no_cpu_request_gets_a_small_one():
    assert fitted(None) == ([{"cpu": "100m"}], ["containers with no cpu request got one of 0.1"])


def test_large_requests_shrink_in_proportion_until_a_replacement_fits_on_half_the_node():
    requests, notes = fitted({"requests": {"cpu": "3", "memory": "8Gi"}}, {"limits": {"cpu": "1"}}, replicas=3)
    assert requests == [{"cpu": "187m", "memory": str(512 << 20)}, {"cpu": "62m"}]
    assert [note.split()[0] for note in notes] == ["cpu", "memory"]


def test_an_amount_that_is_none_is_refused():
    with pytest.raises(BadInput, match="container c0: '1GB' is not an amount of memory"):
        fitted({"requests": {"memory": "1GB"}})


def test_a_config_map_in_default_ends_up_beside_a_workload_that_names_no_namespace(tmp_path):
    web = deployment("web", container(envFrom=[{"configMapRef": {"name": "settings"}}]))
    plan = plan_of(tmp_path, web, service(), body("ConfigMap", "settings", namespace="default", data={"a": "b"}))
    assert plan.namespace == "default"


def test_an_exported_service_loses_its_address(tmp_path):
    plan = plan_of(tmp_path, deployment(), service(clusterIP="172.20.3.4", clusterIPs=["172.20.3.4"]))
    assert not {"clusterIP", "clusterIPs"} & Altered(plan, KIND).objects[1]["spec"].keys()


def test_claims_become_folders_on_kind_and_are_labelled_for_removal_on_staging(tmp_path):
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": "gp3"}}
    plan = plan_of(tmp_path, deployment(kind="StatefulSet", spec={"volumeClaimTemplates": [claim]}))
    assert pod_spec(Altered(plan, KIND), kind="StatefulSet")["volumes"] == [{"name": "data", "emptyDir": {}}]
    (kept,) = named(Altered(plan, STAGING), "web", "StatefulSet")["spec"]["volumeClaimTemplates"]
    assert kept == {**claim, "metadata": {"name": "data", "labels": {labels.DRILL: plan.id}}}

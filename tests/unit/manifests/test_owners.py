import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import Altered
from spot_chaos.kube import labels
from spot_chaos.manifests.owners import OWNERS, owner_of
from spot_chaos.manifests.patch import proposal_patch
from spot_chaos.manifests.pod_specs import pod_template
from support.manifests import body, container, deployment, pdb, service, spot_chaos, write
from support.plans import plan_of

ARGO = "argoproj.io/v1alpha1"
KIND = Site(["spot-1"], "safe", set(), {"cpu": "2", "memory": "4Gi"})


def rollout(name="web", *containers, **fields):
    return deployment(name, *containers, kind="Rollout", version=ARGO, **fields)


def by_reference(kind="Deployment", **spec):
    return body("Rollout", "web", ARGO, spec={"replicas": 3, "workloadRef": {"kind": kind, "name": "web"}, **spec})


def hpa(kind="Deployment", **spec):
    spec["scaleTargetRef"] = {"kind": kind, "name": "web"}
    return body("HorizontalPodAutoscaler", "web", "autoscaling/v2", spec=spec | {"maxReplicas": 9})


def keda(name="web", annotations=None, **spec):
    scaled = body("ScaledObject", name, "keda.sh/v1alpha1", spec={"scaleTargetRef": {"name": name}, **spec})
    scaled["metadata"]["annotations"] = annotations
    return scaled


def deployed(plan):
    altered = Altered(plan, KIND)
    return {f"{one['kind']}/{one['metadata']['name']}": one for one in altered.objects}, "\n".join(altered.notes)


def of_kind(kind):
    template = deployment()["spec"]["template"]
    if kind == "Pod":
        return body("Pod", "web", spec=template["spec"])
    if kind in ("Job", "CronJob"):
        spec = {"template": template, "suspend": True}
        return body(kind, "web", "batch/v1", spec=spec if kind == "Job" else {"jobTemplate": {"spec": spec}})
    return deployment(kind=kind, version=ARGO if kind == "Rollout" else "apps/v1")


@pytest.mark.parametrize("kind", OWNERS)
def test_budget_reads_each_kind(tmp_path, kind):
    run = spot_chaos("budget", write(tmp_path, {"web.yaml": of_kind(kind)}))
    assert (run.exit_code in (0, 1), f"{kind}/web" in run.stdout) == (True, True), run.output


@pytest.mark.parametrize("kind", ["DaemonSet", "Job", "CronJob", "Pod"])
def test_beside_a_service_another_kind_is_drilled_only_by_name(tmp_path, kind):
    assert plan_of(tmp_path, of_kind(kind), deployment()).workload.kind == "Deployment"
    assert plan_of(tmp_path, of_kind(kind), deployment(), workload=f"{kind}/web").workload.kind == kind
    with pytest.raises(BadInput, match="--control needs a workload with replicas"):
        plan_of(tmp_path, of_kind(kind), deployment(), workload=f"{kind}/web", control=True)


def test_one_job_stands_in_for_a_cron_job_and_takes_no_load(tmp_path):
    plan = plan_of(tmp_path, of_kind("CronJob"), service(), replicas=3)
    objects, notes = deployed(plan)
    assert (objects["Job/web-now"]["spec"].keys(), plan.target.target_port) == ({"template", "parallelism"}, None)
    assert "Job/web-now stood in for CronJob/web" in notes


def test_a_daemon_has_a_pod_on_each_of_the_drills_nodes(tmp_path):
    assert plan_of(tmp_path, of_kind("DaemonSet"), nodes=2).workload.replicas == 3
    with pytest.raises(BadInput, match="no number of pods"):
        plan_of(tmp_path, of_kind("DaemonSet"), replicas=2)


@pytest.mark.parametrize("kind", OWNERS)
def test_the_api_path_leads_to_the_object_that_runs_the_pods(tmp_path, kind):
    written = of_kind(kind)
    plan = plan_of(tmp_path, written, service(), workload=f"{OWNERS[kind].short_name}/web")
    (running,) = [one for one in deployed(plan)[0].values() if one["kind"] != "Service"]
    root = "api" if kind == "Pod" else "apis"
    path = f"/{root}/{running['apiVersion']}/namespaces/n/{running['kind'].lower()}s/{running['metadata']['name']}"
    assert owner_of(plan.target.workload).api_path("n", "web") == path
    assert pod_template(running)["metadata"]["labels"][labels.WORKLOAD] == "true"
    assert (plan.workload.kind, plan.workload.name, plan.runs_alone) == (kind, "web", False)


@pytest.mark.parametrize(
    ("strategy", "pace"),
    [
        ({"blueGreen": {"activeService": "web"}}, {"maxSurge": "100%", "maxUnavailable": 0}),
        ({"canary": {"maxSurge": 2, "steps": [{"pause": {}}]}}, {"maxSurge": 2}),
        ({"canary": None}, {}),
    ],
)
def test_a_deployment_stands_in_for_a_rollout(tmp_path, strategy, pace):
    spec = {"strategy": strategy, "paused": True, "minReadySeconds": 4}
    objects, notes = deployed(plan_of(tmp_path, rollout("web", container(prestop=4), grace=41, spec=spec), service()))
    stand_in = objects["Deployment/web-rollout"]["spec"]
    assert stand_in.keys() == {"replicas", "selector", "template", "strategy", "minReadySeconds"}
    assert stand_in["strategy"] == {"rollingUpdate": pace}
    assert stand_in["template"]["spec"]["terminationGracePeriodSeconds"] == 41
    assert stand_in["template"]["spec"]["containers"][0]["lifecycle"] == {"preStop": {"sleep": {"seconds": 4}}}
    assert "Deployment/web-rollout stood in for Rollout/web" in notes


def test_a_rollout_that_is_only_a_dependency_runs_too(tmp_path):
    plan = plan_of(tmp_path, deployment(), rollout("stock", container("stock")), workload="web")
    pod = deployed(plan)[0]["Deployment/stock-rollout"]["spec"]["template"]
    assert labels.WORKLOAD not in pod["metadata"]["labels"]
    assert "safe" in str(pod["spec"]["affinity"])
    assert plan.images == {"shop/app:1", "shop/stock:1"}


@pytest.mark.parametrize("kind", ["Deployment", "ReplicaSet", "PodTemplate"])
def test_a_rollout_borrows_the_template_that_it_refers_to(tmp_path, kind):
    lender, selector = deployment(kind=kind, grace=41, replicas=0), {}
    if kind == "PodTemplate":
        selector = {"selector": lender["spec"]["selector"]}
        lender = body(kind, "web", template=lender["spec"]["template"])
    plan = plan_of(tmp_path, by_reference(kind, **selector), lender, service(), image="shop/app:2")
    assert (plan.workload.kind, plan.workload.replicas, plan.workload.grace_s) == ("Rollout", 3, 41)
    assert plan.workload.places["grace"].file.endswith("01.yaml")
    assert plan.workload.places["replicas"].file.endswith("00.yaml")
    assert plan.images == {"shop/app:2"}
    objects, notes = deployed(plan)
    assert objects.keys() == {"Deployment/web-rollout", "Service/web"}
    assert objects["Deployment/web-rollout"]["spec"]["selector"] == {"matchLabels": {"app": "web"}}
    assert f"{kind}/web only lent its pod template" in notes
    assert proposal_patch(plan.target, grace_s=9, prestop_s=3)["kind"] == kind


def test_a_reference_that_leads_nowhere_or_stands_beside_a_template_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"00.yaml:\d+: Rollout/web takes its pod template from Deployment/web, which"):
        plan_of(tmp_path, by_reference(), service())
    with pytest.raises(BadInput, match="both a template and workloadRef"):
        plan_of(tmp_path, by_reference(template=deployment()["spec"]["template"]), deployment())


def test_the_patch_of_a_rollout_keeps_its_containers_whole(tmp_path):
    plan = plan_of(tmp_path, rollout("web", container(prestop="sleep 9"), container("envoy")))
    patch = proposal_patch(plan.target, grace_s=9, prestop_s=3)
    assert patch["spec"]["template"]["spec"]["containers"] == [container(prestop=3), container("envoy")]


@pytest.mark.parametrize(
    ("written", "autoscaler", "replicas"),
    [
        (2, hpa(minReplicas=4), 4),
        (2, hpa(kind="StatefulSet", minReplicas=4), 2),
        (2, keda(minReplicaCount=5), 5),
        (0, keda(minReplicaCount=5), 5),
        (2, keda(), 1),
        (2, keda(minReplicaCount=5, annotations={"autoscaling.keda.sh/paused-replicas": "3"}), 3),
        (2, keda(minReplicaCount=5, annotations={"autoscaling.keda.sh/paused": "true"}), 2),
    ],
)
def test_an_autoscaler_sets_the_replicas(tmp_path, written, autoscaler, replicas):
    plan = plan_of(tmp_path, deployment(replicas=written), autoscaler)
    assert plan.workload.replicas == deployed(plan)[0]["Deployment/web"]["spec"]["replicas"] == replicas
    assert plan.workload.places["replicas"].file.endswith("00.yaml" if replicas == written else "01.yaml")


def test_keda_wakes_a_dependency_and_never_scales_the_workload_away(tmp_path):
    plan = plan_of(tmp_path, deployment(), keda(), deployment("stock", replicas=0), keda("stock"), workload="web")
    objects, notes = deployed(plan)
    assert objects["Deployment/stock"]["spec"]["replicas"] == 1
    assert "ScaledObject/web" not in objects
    assert "ScaledObject/web was left out" in notes


def test_given_replicas_outrank_the_manifests_and_their_autoscaler(tmp_path):
    plan = plan_of(tmp_path, deployment(replicas=0), hpa(minReplicas=5), pdb(minAvailable=1), replicas=3)
    objects, notes = deployed(plan)
    assert plan.workload.replicas == objects["Deployment/web"]["spec"]["replicas"] == 3
    assert plan.workload.disruption_budgets[0].evictions_allowed == 2
    assert "HorizontalPodAutoscaler/web" not in objects
    assert "3 replicas, as --replicas asked" in notes


def test_the_budget_takes_replicas_and_exclusions(tmp_path):
    files = {"web.yaml": deployment(), "pdb.yaml": pdb(minAvailable=2), "old/web.yaml": deployment(grace=999)}
    folder = write(tmp_path, files)
    assert spot_chaos("budget", folder, "--exclude", "old").exit_code == 1
    assert spot_chaos("budget", folder, "--exclude", "old/", "--replicas", 3).exit_code == 0
    assert spot_chaos("budget", folder, "--exclude", "old/*.yaml", "--exclude", "pdb.*").exit_code == 0

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.target import check_runnable, find_target, replaced_images
from spot_chaos.scenario.model import Scenario
from support.manifests import body, container, deployment, manifests, service

HTTP = {"name": "http", "containerPort": 8080}
METRICS = {"name": "http-metrics", "port": 9090}
POSTGRES = deployment("db", container("db", "mirror.example/library/postgres:17", [5432]), kind="StatefulSet")
WORKER = deployment("worker", container("worker", ports=[]))
API = deployment("api", container("api"))


def target(*bodies, **options):
    return find_target(manifests(*bodies), Scenario.of(options))


def refusal(*bodies, **options):
    found, scenario = manifests(*bodies), Scenario.of(options)
    with pytest.raises(BadInput) as error:
        check_runnable(found, find_target(found, scenario), scenario)
    return str(error.value)


@pytest.mark.parametrize(
    ("others", "options", "chosen"),
    [
        ([POSTGRES, deployment("cache", container(image="bitnami/redis@sha256:0"))], {}, "web"),
        ([deployment("agent", kind="DaemonSet"), deployment("old", replicas=0)], {}, "web"),
        ([deployment("controller", container(ports=[{"name": "grpc-xds", "containerPort": 1}]))], {}, "web"),
        ([WORKER, POSTGRES], {}, "web"),
        ([WORKER, POSTGRES], {"no_load": True}, "worker"),
        ([POSTGRES], {"workload": "STS/db"}, "db"),
        ([API], {"workload": "deployment.apps/api"}, "api"),
        ([API], {"container": "api"}, "api"),
        ([API], {"image": "shop/api:pr-7"}, "api"),
        ([API, service("front", app="api")], {"service": "svc/front"}, "api"),
    ],
)
def test_the_workload_is_chosen_where_that_is_plain(others, options, chosen):
    assert target(*others, deployment(), **options).workload.name == chosen


def test_rival_workloads_are_listed():
    twin = deployment("native", labels={"app": "web"})
    assert refusal(deployment(), twin, POSTGRES).endswith("--workload\n  Deployment/web\n  Deployment/native")
    assert "Deployment/kafka-bridge" in refusal(deployment(), deployment("kafka-bridge", container("kafka-bridge")))
    assert "is 'sts/web': choose with --workload\n  Deployment/web" in refusal(deployment(), workload="sts/web")
    assert "CronJob or Pod, only ReplicaSet/old" in refusal(deployment("old", kind="ReplicaSet"))


def test_namespaces_tell_workloads_and_services_apart():
    both = [deployment(namespace="a"), deployment(namespace="b"), service(namespace="a"), service("b", namespace="b")]
    assert "  a/Deployment/web\n  b/Deployment/web" in refusal(*both)
    assert target(*both, workload="b/Deployment/web").service.name == "b"
    assert target(deployment(namespace="a"), service()).service.name == "web"


def test_the_main_container_is_told_from_its_sidecars():
    sidecars = [container("sql", "gcr.io/x/cloud-sql-proxy:2"), container("istio-proxy"), container("c", "redis")]
    assert target(deployment("web", *sidecars, container())).container == "app"
    assert target(deployment("web", container(), container("web"))).container == "web"
    unclear = deployment("web", container("a"), container("b"))
    assert "choose with --container, from a, b" in refusal(unclear)
    assert "has no container 'c'" in refusal(unclear, container="c")
    assert target(unclear, container="b").container == "b"
    unclear["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "b"}
    assert target(unclear).container == "b"


def test_a_named_port_is_resolved_and_a_headless_twin_is_no_rival():
    entry = {"name": "http", "port": 80, "targetPort": "http"}
    front = service("front", METRICS, {"port": 53, "protocol": "UDP"}, {"port": 443}, entry)
    found = target(deployment("web", container(ports=[HTTP])), service("web", {"port": 7800}, clusterIP="None"), front)
    assert (found.service.name, found.service_port, found.target_port) == ("front", entry, 8080)


@pytest.mark.parametrize(
    ("services", "options", "chosen"),
    [
        ([service("lb", type="LoadBalancer"), service("web")], {}, ("web", 8080)),
        ([service("only", {"port": 81}, clusterIP="None")], {}, ("only", 81)),
        ([service("a"), service("b", {"port": 81})], {"service": "b"}, ("b", 81)),
        ([service("a"), service("b", {"port": 81})], {"port": 8080}, ("a", 8080)),
        ([service("a", {"port": 80}, METRICS)], {"port": "http-metrics"}, ("a", 9090)),
        ([service("a", {"port": 1}, {"port": 2, "appProtocol": "http"})], {}, ("a", 2)),
        ([service("m", METRICS), service("other", app="other")], {}, (None, 8080)),
        ([], {"port": 9000}, (None, 9000)),
        ([service("a"), service("b", {"port": 81})], {"no_load": True}, (None, None)),
    ],
)
def test_the_service_and_port_are_chosen(services, options, chosen):
    found = target(deployment(), *services, **options)
    assert (found.service and found.service.name, found.target_port) == chosen


def test_with_no_service_the_probe_gives_the_port_and_a_worker_has_none():
    assert target(deployment("web", container(ports=[], readinessProbe={"httpGet": {"port": 81}}))).target_port == 81
    assert target(WORKER).target_port is None


def test_rival_services_and_ports_are_listed():
    web, outer, inner = deployment(), service("outer"), service("inner", {"port": 80, "targetPort": 8081})
    assert refusal(web, outer, inner).endswith("--service\n  Service/outer: 80->8080\n  Service/inner: 80->8081")
    assert refusal(deployment("web", container(ports=[1, 2]))).endswith("--port\n  the container: 1, 2")
    assert refusal(web, outer, service="typo").endswith("These do:\n  Service/outer: 80->8080")
    assert "has no port '99'" in refusal(web, outer, port=99)
    assert "has a port named 'web'" in refusal(web, service("web", {"port": 80, "targetPort": "web"}))


def test_a_rollout_names_its_live_service():
    strategy = {"strategy": {"blueGreen": {"activeService": "live"}}}
    rollout = deployment(kind="Rollout", version="argoproj.io/v1alpha1", spec=strategy)
    assert target(rollout, service("preview"), service("live")).service.name == "live"


def test_everything_in_a_drill_s_way_is_given_at_once():
    app = container(
        image="${REGISTRY}/web",
        envFrom=[{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "extra", "optional": True}}],
        env=[{"name": "P", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}],
    )
    volumes = [
        {"secret": {"secretName": "tls"}},
        {"projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}, {"configMap": {"name": "ca"}}]}},
        {"persistentVolumeClaim": {"claimName": "data"}},
    ]
    web = deployment(
        "web", app, version="apps/v1beta2", replicas=0, pod={"serviceAccountName": "sa", "volumes": volumes}
    )
    pod = body("Pod", None, spec={"containers": [container(image="ko://shop/tool")]})
    lines = refusal(web, pod, body("Secret", "db", data={"user": "hunter2!"}), image="typo=x:1").splitlines()
    wanted = [
        "has 0 replicas",
        "--image names the container 'typo'",
        "apps/v1beta2, which Kubernetes 1.16 and later do not serve",
        "has only a generateName",
        "'user' of Secret/db is not base64",
        "placeholder that was never filled in",
        "ServiceAccount/sa",
        "ConfigMap/settings",
        "the key 'password', which Secret/db lacks",
        "Secret/tls",
        "ConfigMap/ca",
        "PersistentVolumeClaim/data",
        "'ko://shop/tool' of Pod/ is not an image's name",
    ]
    assert [part for part, line in zip(wanted, lines, strict=True) if part not in line] == []
    assert "hunter2" not in "".join(lines)


def test_a_replaced_image_and_a_secret_that_a_job_makes_are_no_obstacle():
    volumes = [{"secret": {"secretName": "made"}}, {"configMap": {"name": "c", "items": [{"key": "k"}]}}]
    web = deployment("web", container(image="${IMAGE}"), pod={"volumes": volumes})
    rest = [
        body("ConfigMap", "c", binaryData={"k": ""}),
        deployment("certs", container(args=["--secret-name=made"]), kind="Job", version="batch/v1"),
    ]
    found, scenario = manifests(web, *rest), Scenario.of({"image": "localhost:5000/web:dev"})
    check_runnable(found, chosen := find_target(found, scenario), scenario)
    assert replaced_images(chosen, scenario) == {"app": "localhost:5000/web:dev"}
    assert len(refusal(web, rest[0]).splitlines()) == 2

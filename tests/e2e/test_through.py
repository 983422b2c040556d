"""The load goes in at a real proxy: nginx by its Service, and Traefik by an Ingress or an HTTPRoute."""

import pytest

from spot_chaos import BadInput
from support.drills import named, objects, write

slow = pytest.mark.slow
BACKEND = {"service": {"name": "service", "port": {"number": 80}}}
INGRESS = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "Ingress",
    "metadata": {"name": "service"},
    "spec": {
        "ingressClassName": "alb",
        "rules": [
            {"host": "shop.example", "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": BACKEND}]}}
        ],
    },
}
ROUTE = {
    "apiVersion": "gateway.networking.k8s.io/v1",
    "kind": "HTTPRoute",
    "metadata": {"name": "service"},
    "spec": {"hostnames": ["*.shop.example"], "rules": [{"backendRefs": [{"name": "service", "port": 80}]}]},
}


def nginx(location, before=""):
    server = f"server {{ listen 8080; location / {{ {location} }} }}"
    config = f"daemon off; pid /tmp/pid; events {{}} http {{ access_log off; {server} }}"
    container = {
        "image": "spot-chaos/nginx:dev",
        "command": ["sh", "-c", f"{before}\necho '{config}' >/tmp/conf; exec nginx -e stderr -c /tmp/conf"],
        "readinessProbe": {"tcpSocket": {"port": "http"}, "periodSeconds": 1},
    }
    return named("front", objects(replicas=1, container=container))


def drill(spot, tmp_path, manifests, through):
    app = spot.deploy(write(tmp_path, manifests), through=through)
    with app.load(path="/work?ms=300"):
        return spot.reclaim(app, eviction_delay=0)


def test_a_healthy_service_passes_behind_nginx(spot, tmp_path):
    result = drill(spot, tmp_path, [*objects(prestop=3), *nginx("proxy_pass http://service;")], "front")
    result.assert_drained()
    assert (result.report.workload.name, "way-in" in result.report.not_checked) == ("service", False)


@slow
def test_a_proxy_that_remembers_addresses_is_named_with_its_hop(spot, tmp_path):
    workload, service = objects(prestop=3)
    service["spec"]["clusterIP"] = "None"
    both = "until [ $(getent ahostsv4 service | grep -c STREAM) = 2 ]; do sleep 0.2; done"
    result = drill(
        spot,
        tmp_path,
        [workload, service, *nginx("proxy_pass http://service:8080; proxy_next_upstream off;", both)],
        "front",
    )
    assert (result.verdict, result.findings[0].kind) == ("fail", "stale-upstream"), str(result)
    assert {loss.hop for loss in result.report.losses} == {"front to service"}


@slow
def test_a_hop_that_never_calls_the_workload_is_bad_input(spot, tmp_path):
    with pytest.raises(BadInput, match="never reaches Deployment/service"):
        drill(spot, tmp_path, [*objects(), *nginx("return 200;")], "front")


@slow
@pytest.mark.parametrize("door", [INGRESS, ROUTE], ids=["ingress", "route"])
def test_a_healthy_service_passes_behind_traefik(spot, tmp_path, door):
    drill(spot, tmp_path, [*objects(prestop=3), door], "service").assert_drained()


@slow
def test_no_prestop_behind_traefik_is_an_endpoint_race(spot, tmp_path):
    result = drill(spot, tmp_path, [*objects(prestop=0, ACCEPT_SECONDS=0), INGRESS], "ingress/service")
    assert (result.verdict, result.findings[0].kind) == ("fail", "endpoint-race"), str(result)

import pytest

from spot_chaos import BadInput
from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import Altered
from support.manifests import container, deployment, service
from support.plans import plan_of


def ingress(*hosts_and_services):
    rules = [
        {"host": host, "http": {"paths": [{"backend": {"service": {"name": name, "port": {"number": 80}}}}]}}
        for host, name in hosts_and_services
    ]
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "web"},
        "spec": {"rules": rules},
    }


def test_the_workload_is_the_one_behind_the_hop_and_its_service_loses_its_selector(tmp_path):
    plan = plan_of(
        tmp_path, deployment("front"), service("front", app="front"), deployment(), service(), through="front"
    )
    services = {
        each["metadata"]["name"]: each["spec"]
        for each in Altered(plan, Site(["spot"], "safe")).objects
        if each["kind"] == "Service"
    }

    assert (plan.workload.name, plan.way_in.service.name) == ("web", "front")
    assert "selector" not in services.pop("web")
    assert sorted(spec["selector"]["app"] for spec in services.values()) == ["front", "web"]


def test_an_ingress_gets_traefik_and_the_host_that_leads_to_the_workload(tmp_path):
    plan = plan_of(
        tmp_path, deployment(), service(), ingress(("blog.test", "blog"), ("*.shop.test", "web")), through="web"
    )
    assert (plan.way_in.host, plan.runs_alone) == ("drill.shop.test", False)
    assert "traefik:v3.7" in plan.images


def test_a_controller_in_the_manifests_is_used_as_it_is(tmp_path):
    theirs = deployment("edge", container() | {"image": "registry.test/ingress-nginx/controller:v1"})
    plan = plan_of(
        tmp_path,
        deployment(),
        service(),
        theirs,
        service("edge", app="edge"),
        ingress(("a.test", "web")),
        workload="web",
        through="web",
    )
    assert (plan.way_in.service.name, plan.way_in.added) == ("edge", [])


@pytest.mark.parametrize("name", ["nowhere", "web", "ingress/front"])
def test_a_name_that_is_no_other_way_in_gets_the_choices(tmp_path, name):
    with pytest.raises(BadInput, match="The manifests have: Service/front"):
        plan_of(
            tmp_path,
            deployment("front"),
            service("front", app="front"),
            deployment(),
            service(),
            workload="web",
            through=name,
        )

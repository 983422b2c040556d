"""Where the load goes in when it reaches the workload by way of a proxy or a caller."""

import re
from dataclasses import dataclass, field
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests import schema
from spot_chaos.manifests.ingress import controller_objects, host_leading_to, stand_in_ingress
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.ports import Route, Use, preferring, service_routes
from spot_chaos.manifests.roles import repository

_GROUPS = {"Service": "", "Ingress": "networking.k8s.io", "HTTPRoute": "gateway.networking.k8s.io"}
_CONTROLLER = re.compile(
    r"(?:^|/)(?:traefik|ingress-nginx/controller|nginx-ingress|haproxy-ingress|kubernetes-ingress)$"
)


@dataclass(frozen=True)
class WayIn:
    """The Service and port of the first hop. `added` are objects that the drill brings for it, and `notes` say why."""

    service: Manifest
    port: dict[str, Any]  # the entry of its spec.ports
    host: str | None = None  # that an Ingress's rule asks for
    added: list[Manifest] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_way_in(manifests: list[Manifest], wanted: str, workload: Manifest, namespace: str) -> WayIn:
    """`namespace` is where objects go that name none."""
    inventory = Inventory(manifests)
    own = [service for service, _ in inventory.services(workload)]
    door = _named(manifests, wanted, own)
    if door.kind == "Service":
        return _at(_routes(inventory, door), f"{door} selects no workload of the manifests on a TCP port")
    ingress = stand_in_ingress(door)
    host = host_leading_to(ingress, {service.name for service in own})
    theirs = [each for each in inventory.workloads if _is_controller(each)]
    if theirs and door.kind == "Ingress":
        way = _at(service_routes(theirs[0], inventory), f"no Service leads to the ingress controller {theirs[0]}")
        return WayIn(way.service, way.port, host)
    *rest, service = controller_objects(door.namespace or namespace, door.namespace)
    note = f"{door} was served by a Traefik that the drill brought, with its hosts, paths and backends alone"
    return WayIn(service, service.body["spec"]["ports"][0], host, [ingress, *rest, service], [note])


def _named(manifests: list[Manifest], wanted: str, own: list[Manifest]) -> Manifest:
    """An Ingress often has the name of the Service behind it, and then it is the one that is meant."""
    kind, _, name = wanted.lower().rpartition("/")
    doors = [each for each in manifests if _GROUPS.get(each.kind) == each.group and each not in own]
    found = [each for each in doors if each.name == name and kind in ("", each.kind.lower())]
    if len(found) != 1:
        choices = ", ".join(map(str, found or doors)) or "none"
        problem = "several objects are" if found else "no Ingress, HTTPRoute or Service of another workload is"
        raise BadInput(f"--through: {problem} named {wanted!r}. The manifests have: {choices}")
    return found[0]


def _routes(inventory: Inventory, service: Manifest) -> list[Route]:
    return [
        route for each in inventory.workloads for route in service_routes(each, inventory) if route.service is service
    ]


def _at(routes: list[Route], problem: str) -> WayIn:
    routes = preferring(routes, lambda route: route.use <= Use.UNKNOWN)
    routes = preferring(routes, lambda route: route.use == Use.HTTP)
    route = next(iter(preferring(routes, lambda route: route.port == 80)), None)
    if not (route and route.service):
        raise BadInput(f"--through: {problem}")
    return WayIn(route.service, route.service.body["spec"]["ports"][route.entry])


def _is_controller(workload: Manifest) -> bool:
    containers: list[schema.ContainerSpec] = workload.pod.spec.containers
    return any(_CONTROLLER.search(repository(each.image)) for each in containers)

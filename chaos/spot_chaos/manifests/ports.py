"""The Service and the port that the load goes to."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeVar

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests import schema
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest

T = TypeVar("T")


class Use(IntEnum):
    """What a port is for, from the likeliest to take HTTP load to the least."""

    HTTP = 0
    UNKNOWN = 1
    OTHER_PROTOCOL = 2
    OPERATIONS = 3


_NAMES = {
    Use.OPERATIONS: r"metrics?|prom(?:etheus)?|monitoring|admin|management|actuator|healthz?|probes?|debug|jmx|pprof",
    Use.OTHER_PROTOCOL: r"https|tls|ssl|grpc|xds|jgroups|gossip|amqp|mqtt|redis|postgres(?:ql)?|mysql|ssh",
    Use.HTTP: r"http2?|web",
}


class Route(NamedTuple):
    """A way to a pod's port. `entry` is the index in the Service's `spec.ports`."""

    service: Manifest | None
    entry: int
    name: str
    port: int
    target: int | str
    use: Use

    def __str__(self) -> str:
        name = f" ({self.name})" if self.name else ""
        return f"{self.port}->{self.target}{name}" if self.service else f"{self.port}{name}"


def preferring[T](choices: list[T], test: Callable[[T], object]) -> list[T]:
    return list(filter(test, choices)) or choices


def service_routes(workload: Manifest, inventory: Inventory) -> list[Route]:
    return [
        Route(
            service, index, port.name, port.port, target, _use(f"{port.name} {port.app_protocol} {target}", port.port)
        )
        for service, spec in inventory.services(workload)
        for index, port in enumerate(spec.ports)
        if port.protocol == "TCP" and (target := port.target_port or port.port)
    ]


def container_routes(container: schema.ContainerSpec) -> list[Route]:
    """Its declared ports or, with none, that of its readiness probe."""
    ports = [port for port in container.ports if port.protocol == "TCP"]
    probe = container.readiness_probe.http_get or container.readiness_probe.tcp_socket
    if not ports and probe and isinstance(probe.port, int):
        ports = [schema.ContainerPort(probe.port)]
    return [
        Route(None, 0, port.name, port.container_port, port.container_port, _use(port.name, port.container_port))
        for port in ports
    ]


def routes_for_traffic(workload: Manifest, container: schema.ContainerSpec, inventory: Inventory) -> list[Route]:
    """Its Services' ports or else its own, but for those of metrics, probes and the like."""
    return _for_traffic(service_routes(workload, inventory)) or _for_traffic(container_routes(container))


def choose_route(
    workload: Manifest, container: schema.ContainerSpec, inventory: Inventory, service: str | None, port: str | None
) -> Route | None:
    """With its target as a number. None for a worker."""
    routes = service_routes(workload, inventory)
    if service:
        routes = _of_service(routes, service, workload)
    if port:
        routes = _with_port(routes or container_routes(container), port, workload)
    elif not service:
        routes = routes_for_traffic(workload, container, inventory)
    if not routes:
        return None
    strategy = workload.view(schema.Controller).spec.strategy if workload.is_a("Rollout") else schema.Strategy()
    live = (strategy.blue_green.active_service, strategy.canary.stable_service)
    routes = preferring(routes, lambda route: route.service and route.service.name in live)
    routes = preferring(routes, lambda route: route.use <= Use.UNKNOWN)
    routes = preferring(routes, lambda route: _service_spec(route).cluster_ip != "None")
    if len({route.service for route in routes}) == 1:
        routes = preferring(routes, lambda route: route.use == Use.HTTP)
        routes = preferring(routes, lambda route: route.name == "http")
    resolved = [route._replace(target=_number(route, workload)) for route in routes]
    if len({(route.target, frozenset(_service_spec(route).selector.items())) for route in resolved}) > 1:
        flag = "--service" if len({route.service for route in routes}) > 1 else "--port"
        raise BadInput(f"several ports of {workload} could take the load: choose with {flag}\n{_listed(routes)}")
    return preferring(resolved, lambda route: route.service and route.service.name == workload.name)[0]


def _use(names: str, number: int) -> Use:
    named = (use for use, pattern in _NAMES.items() if re.search(rf"\b(?:{pattern})\b", names.lower()))
    return next(named, Use.OTHER_PROTOCOL if number in (443, 8443) else Use.UNKNOWN)


def _for_traffic(routes: list[Route]) -> list[Route]:
    return [route for route in routes if route.use != Use.OPERATIONS]


def _service_spec(route: Route) -> schema.ServiceSpec:
    return route.service.view(schema.Service).spec if route.service else schema.ServiceSpec()


def _of_service(routes: list[Route], name: str, workload: Manifest) -> list[Route]:
    if named := [route for route in routes if route.service and route.service.name == name.rpartition("/")[2]]:
        return named
    choices = f". These do:\n{_listed(routes)}" if routes else ", nor does any other"
    raise BadInput(f"no Service named {name!r} selects {workload} on a TCP port{choices}")


def _with_port(routes: list[Route], port: str, workload: Manifest) -> list[Route]:
    named = [route for route in routes if port in (route.name, str(route.port))]
    if found := named or [route for route in routes if port == str(route.target)]:
        return found
    # A container need not declare the ports that it listens on.
    if not any(route.service for route in routes) and re.fullmatch("[1-9][0-9]{0,4}", port) and int(port) < 2**16:
        return [Route(None, 0, "", int(port), int(port), Use.UNKNOWN)]
    raise BadInput(f"{workload} has no port {port!r}: choose with --port\n{_listed(routes)}".rstrip())


def _number(route: Route, workload: Manifest) -> int:
    if isinstance(route.target, int):
        return route.target
    for port in (port for container in workload.pod.spec.running_containers for port in container.ports):
        if port.name == route.target:
            return port.container_port
    where = route.service and route.service.where("spec", "ports", route.entry, "targetPort")
    raise BadInput(f"{where}: no container of {workload} has a port named {route.target!r}")


def _listed(routes: list[Route]) -> str:
    return "\n".join(
        f"  {service or 'the container'}: {', '.join(str(route) for route in routes if route.service is service)}"
        for service in dict.fromkeys(route.service for route in routes)
    )

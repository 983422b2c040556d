"""Which workload, container and port a drill is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos._util.phrases import listed
from spot_chaos.manifests import schema
from spot_chaos.manifests.inventory import Inventory, scaled_first
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.owners import OWNERS, owner_of
from spot_chaos.manifests.ports import Use, choose_route, container_routes, preferring, service_routes
from spot_chaos.manifests.roles import is_dependency, main_candidates, repository
from spot_chaos.scenario.model import Scenario
lazy from spot_chaos.manifests.runnable import obstacles

_SHORT_KINDS = {owner.short_name: kind.lower() for kind, owner in OWNERS.items()}
_KINDS_IN_WORDS = " or ".join(", ".join(OWNERS).rsplit(", ", 1))


@dataclass(frozen=True)
class Target:
    """The workload that a drill reclaims, with its main container and the way that load reaches it."""

    workload: Manifest
    container: str
    service: Manifest | None = None
    service_port: dict[str, Any] | None = None  # the entry of the Service's spec.ports
    target_port: int | None = None  # on the pod; None for a worker


def find_target(manifests: Sequence[Manifest], scenario: Scenario) -> Target:
    inventory = Inventory(manifests)
    return target_in(inventory, _choose_workload(inventory, scenario), scenario)


def target_in(inventory: Inventory, workload: Manifest, scenario: Scenario) -> Target:
    containers = containers_meant(workload, scenario.container)
    if len(containers) > 1:
        names = ", ".join(one.name for one in containers)
        raise BadInput(f"the main container of {workload} is unclear: choose with --container, from {names}")
    container = containers[0]
    unloaded = scenario.no_load or owner_of(workload).runs_to_completion
    route = None if unloaded else choose_route(workload, container, inventory, scenario.service, scenario.port)
    if route is None:
        return Target(workload, container.name)
    entry = route.service.body["spec"]["ports"][route.entry] if route.service else None
    return Target(workload, container.name, route.service, entry, int(route.target))


def check_runnable(manifests: Sequence[Manifest], target: Target, scenario: Scenario) -> None:
    """Raises BadInput with all that would keep a fresh cluster from running these manifests."""
    if problems := list(obstacles(manifests, target.workload, replaced_images(target, scenario), scenario.replicas)):
        raise BadInput("\n".join(dict.fromkeys(problems)))


def replaced_images(target: Target, scenario: Scenario) -> dict[str, str]:
    """The images of `--image`, by the name of their container in the target's pod."""
    pairs = (option.rpartition("=") for option in scenario.image)
    return {container or target.container: image for container, _, image in pairs}


def workloads_meant(inventory: Inventory, wanted: str | None) -> list[Manifest]:
    """Those that `[[NAMESPACE/]KIND/]NAME` names, or else the services among them all. Never empty."""
    workloads = inventory.workloads
    if not workloads:
        if releases := [str(one) for one in inventory.deployed if one.is_helm_release]:
            remedy = "render its chart, as in `helm template CHART --values FILE | spot-chaos budget -`"
            raise BadInput(f"the workloads of {listed(releases)} are in a chart: {remedy}")
        others = ", ".join(map(str, inventory.of_kind("ReplicaSet")))
        raise BadInput(f"the manifests hold no {_KINDS_IN_WORDS}{others and f', only {others}'}")
    if wanted is None:
        return scaled_first(workloads)
    *qualifiers, name = wanted.lower().split("/")
    required = {_SHORT_KINDS.get(word, word.partition(".")[0]) for word in qualifiers}
    if named := [one for one in workloads if one.name == name and required <= {one.kind.lower(), one.namespace}]:
        return scaled_first(named)
    raise BadInput(f"no {_KINDS_IN_WORDS} is {wanted!r}: choose with --workload\n{_one_to_a_line(workloads)}")


def containers_meant(workload: Manifest, wanted: str | None) -> list[schema.ContainerSpec]:
    """The named container, or each that may be the main one. Never empty."""
    pod = workload.pod
    if wanted is None:
        return main_candidates(pod, workload.name)
    if named := [one for one in pod.spec.containers if one.name == wanted]:
        return named
    names = ", ".join(one.name for one in pod.spec.containers)
    raise BadInput(f"{workload} has no container {wanted!r}: choose with --container, from {names}")


def _choose_workload(inventory: Inventory, scenario: Scenario) -> Manifest:
    service = (scenario.service or "").rpartition("/")[2]
    new_images = {repository(image) for image in scenario.image if "=" not in image}

    def takes_load(workload: Manifest) -> bool:
        routes = [route for one in workload.pod.spec.containers for route in container_routes(one)]
        return any(route.use <= Use.UNKNOWN for route in routes + service_routes(workload, inventory))

    choices = workloads_meant(inventory, scenario.workload)
    choices = preferring(choices, lambda one: any(found.name == service for found, _ in inventory.services(one)))
    choices = preferring(choices, lambda one: any(c.name == scenario.container for c in one.pod.spec.containers))
    choices = preferring(choices, lambda one: any(repository(c.image) in new_images for c in one.pod.spec.containers))
    front = (scenario.through or "").rpartition("/")[2]
    choices = preferring(choices, lambda one: all(found.name != front for found, _ in inventory.services(one)))
    choices = preferring(choices, lambda one: not is_dependency(one.pod))
    choices = preferring(choices, inventory.replicas)
    choices = preferring(choices, lambda one: takes_load(one) != scenario.no_load)
    if len(choices) > 1:
        raise BadInput(f"several workloads could be reclaimed: choose with --workload\n{_one_to_a_line(choices)}")
    return choices[0]


def _one_to_a_line(workloads: list[Manifest]) -> str:
    names_repeat = len(set(map(str, workloads))) < len(workloads)
    return "\n".join(f"  {one.namespace}/{one}" if names_repeat and one.namespace else f"  {one}" for one in workloads)

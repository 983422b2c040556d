"""From scenarios with `all` to one scenario for each workload."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spot_chaos._util.errors import BadInput
from spot_chaos.drill.plan import full_title, new_identity, read_for
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.roles import is_dependency
from spot_chaos.manifests.target import workloads_meant
from spot_chaos.scenario.model import Scenario

_OF_ONE_WORKLOAD = ("container", "service", "through")
_NAME_IT = "Name it as the workload of a [[drill]] to reclaim it."


class FleetMember(NamedTuple):
    """One workload's scenario, whose `workload` is its full title; and why it is left out, if it is."""

    scenario: Scenario
    skipped: str | None = None

    @property
    def title(self) -> str:
        return self.scenario.workload or ""

    @property
    def source(self) -> object:
        return source_of(self.scenario)


def source_of(scenario: Scenario) -> object:
    """Equal for scenarios that read the same objects."""
    return scenario.manifests, scenario.values, scenario.set, scenario.exclude


def members_of(scenarios: Sequence[Scenario]) -> list[FleetMember]:
    """A scenario that names a workload is that workload's own. One that names none stands for all the others."""
    members = []
    prefixed = sum(not scenario.workload for scenario in scenarios) > 1
    for source in dict.fromkeys(map(source_of, scenarios)):
        members += _in_one_source([each for each in scenarios if source_of(each) == source], prefixed=prefixed)
    return members


def _in_one_source(scenarios: list[Scenario], *, prefixed: bool) -> list[FleetMember]:
    identity = new_identity()
    inventory = Inventory(read_for(scenarios[0], identity).whole())
    services = set(workloads_meant(inventory, None))

    def member(scenario: Scenario, workload: Manifest, skipped: str | None = None, **options: object) -> FleetMember:
        own = {"all": False, "workload": full_title(workload, identity), **options}
        return FleetMember(scenario.changed(own), skipped)

    named = [(each, _the_one(inventory, each.workload)) for each in scenarios if each.workload]
    members = [member(scenario, workload) for scenario, workload in named]
    taken = {workload for _, workload in named}
    others = [workload for workload in inventory.workloads if workload not in taken]
    uses = Counter(workload.name for workload in inventory.workloads)
    for scenario in (each for each in scenarios if not each.workload):
        _check_fits_all(scenario, inventory.workloads)
        for workload in others:
            name = workload.name if uses[workload.name] == 1 else full_title(workload, identity).lower()
            name = re.sub(r"[^A-Za-z0-9._-]+", "-", f"{scenario.name}-{name}" if prefixed else name)
            images = [option for option in scenario.image if option.partition("=")[0] in _containers(workload)]
            skipped = _why_skipped(workload, inventory, is_service=workload in services)
            members.append(member(scenario, workload, skipped, name=name, image=images))
    return members


def _the_one(inventory: Inventory, wanted: str) -> Manifest:
    found, *more = workloads_meant(inventory, wanted)
    if more:
        raise BadInput(f"several workloads are {wanted!r}: write NAMESPACE/KIND/NAME")
    return found


def _containers(workload: Manifest) -> set[str]:
    return {container.name for container in workload.pod.spec.containers + workload.pod.spec.init_containers}


def _check_fits_all(scenario: Scenario, workloads: list[Manifest]) -> None:
    for option in (name for name in _OF_ONE_WORKLOAD if getattr(scenario, name)):
        raise BadInput(f"{option} is about one workload: with all, give it in a [[drill]] that names the workload")
    containers = {name for workload in workloads for name in _containers(workload)}
    for image in scenario.image:
        if "=" not in image or image.partition("=")[0] not in containers:
            raise BadInput(f"with all, write the image {image!r} as CONTAINER=IMAGE, for a container of the manifests")


def _why_skipped(workload: Manifest, inventory: Inventory, *, is_service: bool) -> str | None:
    if not is_service:
        return f"It is a {workload.kind}. {_NAME_IT}"
    if is_dependency(workload.pod):
        return f"Its image is a stock database, cache or broker. {_NAME_IT}"
    return None if inventory.replicas(workload) else f"It has 0 replicas. {_NAME_IT}"

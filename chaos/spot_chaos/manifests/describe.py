"""What the manifests say of a workload's shutdown."""

from collections.abc import Sequence
from typing import Literal

from spot_chaos.history import facts
from spot_chaos.manifests import schema
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.prestop import action_of, delay_of


def describe(workload: Manifest, container: str, manifests: Sequence[Manifest] | Inventory) -> facts.Workload:
    """`container` is the main one. To describe many workloads, pass one Inventory."""
    inventory = manifests if isinstance(manifests, Inventory) else Inventory(manifests)
    spec = workload.pod.spec
    budgets = inventory.disruption_budgets(workload)

    def role(one: schema.ContainerSpec) -> Literal["main", "sidecar", "native-sidecar"]:
        return "main" if one.name == container else "sidecar" if one in spec.containers else "native-sidecar"

    places = {setting: workload.place(*keys) for setting, keys in _keys_of_settings(workload, container).items()}
    places["replicas"] = inventory.place_of_replicas(workload)
    if budgets:
        strictest, _ = min(budgets, key=lambda budget: budget[1].evictions_allowed)
        places["pdb"] = strictest.place("spec", "maxUnavailable" if _limits_unavailable(strictest) else "minAvailable")
    return facts.Workload(
        kind=workload.kind,
        name=workload.name,
        replicas=inventory.replicas(workload),
        grace_s=float(spec.termination_grace_period_seconds),
        containers=tuple(
            facts.Container(
                name=one.name,
                role=role(one),
                command=(*one.command, *one.args) if one.command else (),
                prestop=action_of(one.lifecycle.pre_stop),
                prestop_s=delay_of(one.lifecycle.pre_stop, inventory.environment(workload, one)).seconds,
                memory_limit=str(one.resources.limits["memory"]) if "memory" in one.resources.limits else None,
            )
            for one in spec.running_containers
        ),
        disruption_budgets=tuple(budget for _, budget in budgets),
        places={setting: place for setting, place in places.items() if place},
    )


def container_keys(workload: Manifest, name: str) -> tuple[Key, ...]:
    """Where a container stands in its workload's body."""
    spec = workload.pod.spec
    names = [one.name for one in spec.containers]
    if name in names:
        return (*workload.pod_spec_at, "containers", names.index(name))
    return (*workload.pod_spec_at, "initContainers", [one.name for one in spec.init_containers].index(name))


def _limits_unavailable(budget: Manifest) -> bool:
    return budget.view(schema.PodDisruptionBudget).spec.max_unavailable is not None


def _keys_of_settings(workload: Manifest, container: str) -> dict[facts.Setting, tuple[Key, ...]]:
    main = container_keys(workload, container)
    keys: dict[facts.Setting, tuple[Key, ...]] = {
        "workload": ("kind",),
        "grace": (*workload.pod_spec_at, "terminationGracePeriodSeconds"),
        "prestop": (*main, "lifecycle", "preStop"),
        "command": (*main, "command"),
        "memory": (*main, "resources", "limits", "memory"),
    }
    if sidecars := [one.name for one in workload.pod.spec.containers if one.name != container]:
        keys["sidecar"] = (*container_keys(workload, sidecars[0]), "name")
    return keys

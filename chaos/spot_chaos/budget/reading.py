"""From manifests to one budget for each workload."""

import contextlib
from typing import NamedTuple

from msgspec.structs import replace

from spot_chaos._util.durations import parse_duration
from spot_chaos.budget.evictions import holds_on
from spot_chaos.budget.model import Budget, OwnWait, Shutdown
from spot_chaos.manifests import schema
from spot_chaos.manifests.describe import container_keys, describe
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.pod_specs import is_critical
from spot_chaos.manifests.ports import preferring, routes_for_traffic
from spot_chaos.manifests.prestop import delay_of
from spot_chaos.manifests.reading import Reading
from spot_chaos.manifests.roles import is_dependency
from spot_chaos.manifests.scripts import keeps_its_shell
from spot_chaos.manifests.target import containers_meant, workloads_meant
from spot_chaos.manifests.terms import Terms, terms_by_cloud
from spot_chaos.scenario.model import Scenario

# Each name as its framework binds it from the environment, with the unit of a bare number.
_WAITS = {
    "SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE": "ms",
    "SPRING_LIFECYCLE_TIMEOUT_PER_SHUTDOWN_PHASE": "ms",
    "QUARKUS_SHUTDOWN_TIMEOUT": "s",
}


class BudgetReport(NamedTuple):
    """The budgets of the workloads that were asked for, and what the reading of their manifests left in doubt."""

    budgets: list[Budget]
    warnings: list[str]
    unread: dict[str, bool]  # each problem, and whether it could matter to what was asked

    @property
    def is_complete(self) -> bool:
        return not any(self.unread.values())


def read_budgets(reading: Reading, scenario: Scenario, shutdown: Shutdown | None) -> BudgetReport:
    """`shutdown` and the scenario's replicas apply to each of them but a dependency."""
    with reading.explaining():
        workloads = workloads_meant(Inventory(reading.manifests), scenario.workload)
    if scenario.container:
        workloads = preferring(workloads, lambda one: scenario.container in [c.name for c in one.pod.spec.containers])
    own = set(preferring(workloads, lambda one: not is_dependency(one.pod)))
    inventory = Inventory(reading.manifests, dict.fromkeys(own, scenario.replicas))
    by_cloud = terms_by_cloud(scenario, reading.manifests)
    budgets = [
        _budget(one, inventory, scenario, by_cloud, shutdown if one in own else None, dependency=one not in own)
        for one in workloads
    ]
    mattering = {one.problem for one in reading.unread_that_matters(workloads, only_these=bool(scenario.workload))}
    return BudgetReport(budgets, reading.warnings, {one.problem: one.problem in mattering for one in reading.unread})


def _budget(
    workload: Manifest,
    inventory: Inventory,
    scenario: Scenario,
    by_cloud: dict[str, Terms],
    shutdown: Shutdown | None,
    *,
    dependency: bool,
) -> Budget:
    container = containers_meant(workload, scenario.container)[0]
    environment = inventory.environment(workload, container)
    delay = delay_of(container.lifecycle.pre_stop, environment)
    described, terms = describe(workload, container.name, inventory), _as_measured(by_cloud[scenario.cloud], shutdown)
    return Budget(
        workload=described,
        terms=terms,
        terms_by_cloud=by_cloud | {terms.cloud: terms},
        holds=holds_on(workload, described),
        is_critical=is_critical(dig(workload.body, *workload.template_at)),
        namespace=workload.namespace,
        prestop_at_least_s=delay.at_least_s,
        prestop_problem=delay.broken,
        image=container.image,
        serves=not dependency and bool(routes_for_traffic(workload, container, inventory)),
        is_dependency=dependency,
        shell_stays=keeps_its_shell([*container.command, *container.args]),
        own_wait=_own_wait(workload, container, environment),
        shutdown=shutdown,
    )


def _as_measured(terms: Terms, shutdown: Shutdown | None) -> Terms:
    measured_s = (shutdown and shutdown.eviction_delay_s) or 0.0
    return replace(terms, eviction_delay_s=max(terms.eviction_delay_s, measured_s))


def _own_wait(workload: Manifest, container: schema.ContainerSpec, environment: dict[str, str]) -> OwnWait | None:
    def setting(name: str, seconds: float) -> OwnWait:
        index = [index for index, variable in enumerate(container.env) if variable.name == name][-1:]
        keys: tuple[Key, ...] = ("env", *index) if index else ("envFrom",)
        return OwnWait(name, seconds, workload.place(*container_keys(workload, container.name), *keys))

    if environment.get("SERVER_SHUTDOWN", "").lower() == "immediate":
        return setting("SERVER_SHUTDOWN", 0)
    for name, unit in _WAITS.items():
        text = environment.get(name, "").lower().removeprefix("pt")
        with contextlib.suppress(ValueError):
            return setting(name, parse_duration(text + unit * text.isdigit()))
    return None

"""The objects around a workload: its Services, disruption budgets, autoscaler and configuration."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from spot_chaos.history.facts import DisruptionBudget, Place
from spot_chaos.manifests import schema
from spot_chaos.manifests.autoscalers import AUTOSCALER_KINDS, Scaling, scaling_of
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.index import NamespacedIndex
from spot_chaos.manifests.objects import KNOWN_KINDS, Manifest, dig
from spot_chaos.manifests.owners import OWNERS, owner_of
from spot_chaos.manifests.scripts import LONGEST_VALUE

_REFERENCE = re.compile(r"\$\(([\w.-]+)\)")


class Inventory:
    """A set of manifests, indexed to find what belongs to a workload. `replicas` overrides what they say."""

    def __init__(self, manifests: Sequence[Manifest], replicas: Mapping[Manifest, int | None] | None = None) -> None:
        lenders = {one.lender for one in manifests}
        self.deployed = [one for one in manifests if one not in lenders]  # a lender only holds a pod template
        self._given_replicas = replicas or {}
        self._by_name = NamespacedIndex[Manifest]()
        for manifest in self.of_kind(*KNOWN_KINDS):
            self._by_name.add((manifest.kind, manifest.name), manifest, manifest)
        self._entries: dict[Manifest, dict[str, str]] = {}

    def of_kind(self, *kinds: str) -> list[Manifest]:
        return [manifest for manifest in self.deployed if manifest.is_a(*kinds)]

    @property
    def workloads(self) -> list[Manifest]:
        return self.of_kind(*OWNERS)

    def find(self, kind: str, name: str, beside: Manifest) -> Manifest | None:
        return next(iter(self._by_name.beside(beside, (kind, name))), None)

    def services(self, workload: Manifest) -> list[tuple[Manifest, schema.ServiceSpec]]:
        return self._services[workload]

    def disruption_budgets(self, workload: Manifest) -> list[tuple[Manifest, DisruptionBudget]]:
        return self._budgets[workload]

    def scalings(self, workload: Manifest) -> list[Scaling]:
        return self._scalings.beside(workload, (workload.kind, workload.name))

    def replicas(self, workload: Manifest) -> int:
        """The fewest that it runs with: an autoscaler's minimum overrides the workload's own number."""
        return self._replicas(workload)[0]

    def place_of_replicas(self, workload: Manifest) -> Place | None:
        _, source, keys = self._replicas(workload)
        return source.place(*keys)

    def _replicas(self, workload: Manifest) -> tuple[int, Manifest, tuple[Key, ...]]:
        keys = owner_of(workload).replicas_at
        if given := self._given_replicas.get(workload):
            return given, workload, keys
        written = dig(workload.body, *keys) if keys else None
        for scaling in self.scalings(workload):
            if scaling.fewest is not None and (written != 0 or scaling.wakes):
                return scaling.fewest, scaling.autoscaler, scaling.at
        return 1 if written is None else written, workload, keys

    @cached_property
    def _scalings(self) -> NamespacedIndex[Scaling]:
        by_target = NamespacedIndex[Scaling]()
        for scaling in map(scaling_of, self.of_kind(*AUTOSCALER_KINDS)):
            by_target.add((scaling.target.kind, scaling.target.name), scaling.autoscaler, scaling)
        return by_target

    @cached_property
    def _services(self) -> dict[Manifest, list[tuple[Manifest, schema.ServiceSpec]]]:
        by_workload = defaultdict(list)
        for service in self.of_kind("Service"):
            spec = service.view(schema.Service).spec
            if spec.selector and spec.type != "ExternalName":
                for workload in self._selected(schema.Selector(spec.selector), service):
                    by_workload[workload].append((service, spec))
        return by_workload

    @cached_property
    def _budgets(self) -> dict[Manifest, list[tuple[Manifest, DisruptionBudget]]]:
        by_workload = defaultdict(list)
        for budget in self.of_kind("PodDisruptionBudget"):
            spec = budget.view(schema.PodDisruptionBudget).spec
            workloads = self._selected(spec.selector, budget) if spec.selector else []
            allowed = _evictions_allowed(spec, pods=sum(map(self.replicas, scaled_first(workloads))))
            for workload in workloads:
                by_workload[workload].append((budget, DisruptionBudget(name=budget.name, evictions_allowed=allowed)))
        return by_workload

    @cached_property
    def _by_label(self) -> NamespacedIndex[tuple[Manifest, dict[str, str]]]:
        """Each workload under each label of its pods, and under None."""
        index = NamespacedIndex[tuple[Manifest, dict[str, str]]]()
        for workload in self.workloads:
            labels = workload.pod.metadata.labels
            for label in (None, *labels.items()):
                index.add(label, workload, (workload, labels))
        return index

    def _selected(self, selector: schema.Selector, holder: Manifest) -> list[Manifest]:
        """A selected pod has one label of each of these lists, so only those with the rarest are looked at."""
        needs: list[Sequence[tuple[str, str] | None]] = [[None], *([label] for label in selector.match_labels.items())]
        for one in selector.match_expressions:
            needs += [[(one.key, value) for value in dict.fromkeys(one.values)]] if one.operator == "In" else []
        rarest = min(needs, key=lambda labels: sum(map(self._by_label.count, labels)))
        found = (pair for label in rarest for pair in self._by_label.beside(holder, label))
        return [workload for workload, labels in found if selector.selects(labels)]

    def environment(self, workload: Manifest, container: schema.ContainerSpec) -> dict[str, str]:
        """The variables that the manifests give in the clear. An empty value is one that cannot be known."""
        variables: dict[str, str] = {}
        for source in container.env_from:
            for key, value in self._data("ConfigMap", source.config_map_ref, workload).items():
                variables[source.prefix + key] = value
            for key in self._data("Secret", source.secret_ref, workload):
                variables[source.prefix + key] = ""
        for variable in container.env:
            if reference := variable.value_from and variable.value_from.config_map_key_ref:
                value = self._data("ConfigMap", reference, workload).get(reference.key or "", "")
            else:
                value = _filled_in(variable.value[:LONGEST_VALUE], variables)
            variables[variable.name] = value if len(value) < LONGEST_VALUE else ""
        return variables

    def _data(self, kind: str, reference: schema.Reference | None, beside: Manifest) -> dict[str, str]:
        found = self.find(kind, reference.name, beside) if reference else None
        if found and found not in self._entries:
            self._entries[found] = found.view(schema.Data).entries
        return self._entries[found] if found else {}


def scaled_first(workloads: list[Manifest]) -> list[Manifest]:
    """Those with replicas, if there are any. Beside a service, a Job or a DaemonSet is mostly a helper of it."""
    return [one for one in workloads if owner_of(one).is_scaled] or workloads


def _evictions_allowed(spec: schema.DisruptionBudgetSpec, pods: int) -> int:
    """A budget counts the pods of every workload that it selects, and rounds percentages up."""
    if spec.max_unavailable is not None:
        return min(pods, _scaled(spec.max_unavailable, pods))
    # With neither field, the controller expects no pods, and so allows no eviction.
    return 0 if spec.min_available is None else max(0, pods - _scaled(spec.min_available, pods))


def _filled_in(value: str, variables: dict[str, str]) -> str:
    known = all(variables.get(name) for name in _REFERENCE.findall(value))
    return _REFERENCE.sub(lambda reference: variables[reference[1]], value) if known else ""


def _scaled(share: int | str, pods: int) -> int:
    return share if isinstance(share, int) else math.ceil(int(share.removesuffix("%")) * pods / 100)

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
        self._by_name: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for manifest in self.of_kind(*KNOWN_KINDS):
            self._by_name[manifest.kind, manifest.name].append(manifest)

    def of_kind(self, *kinds: str) -> list[Manifest]:
        return [manifest for manifest in self.deployed if manifest.is_a(*kinds)]

    @property
    def workloads(self) -> list[Manifest]:
        return self.of_kind(*OWNERS)

    def find(self, kind: str, name: str, beside: Manifest) -> Manifest | None:
        return next((one for one in self._by_name[kind, name] if one.is_beside(beside)), None)

    @cached_property
    def _services(self) -> list[tuple[Manifest, schema.ServiceSpec]]:
        return [(one, one.view(schema.Service).spec) for one in self.of_kind("Service")]

    @cached_property
    def _budgets(self) -> list[tuple[Manifest, schema.DisruptionBudgetSpec]]:
        return [(one, one.view(schema.PodDisruptionBudget).spec) for one in self.of_kind("PodDisruptionBudget")]

    @cached_property
    def _scalings(self) -> dict[tuple[str, str], list[Scaling]]:
        by_target = defaultdict(list)
        for scaling in map(scaling_of, self.of_kind(*AUTOSCALER_KINDS)):
            by_target[scaling.target.kind, scaling.target.name].append(scaling)
        return by_target

    def services(self, workload: Manifest) -> list[tuple[Manifest, schema.ServiceSpec]]:
        labels = workload.pod.metadata.labels.items()
        return [
            (one, spec)
            for one, spec in self._services
            if spec.selector and spec.selector.items() <= labels and spec.type != "ExternalName"
            if one.is_beside(workload)
        ]

    def scalings(self, workload: Manifest) -> list[Scaling]:
        return [one for one in self._scalings[workload.kind, workload.name] if one.autoscaler.is_beside(workload)]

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
        written = dig(workload.body, *keys)
        for scaling in self.scalings(workload):
            if scaling.fewest is not None and (written != 0 or scaling.wakes):
                return scaling.fewest, scaling.autoscaler, scaling.at
        return 1 if written is None else written, workload, keys

    def disruption_budgets(self, workload: Manifest) -> list[tuple[Manifest, DisruptionBudget]]:
        labels = workload.pod.metadata.labels
        return [
            (one, DisruptionBudget(name=one.name, evictions_allowed=self._evictions_allowed(one, spec)))
            for one, spec in self._budgets
            if spec.selector and spec.selector.selects(labels) and one.is_beside(workload)
        ]

    @cached_property
    def _labelled_workloads(self) -> list[tuple[Manifest, dict[str, str]]]:
        return [(one, one.pod.metadata.labels) for one in self.workloads]

    def _evictions_allowed(self, budget: Manifest, spec: schema.DisruptionBudgetSpec) -> int:
        """A budget counts the pods of every workload that it selects, and rounds percentages up."""
        pods = sum(
            self.replicas(one)
            for one, labels in self._labelled_workloads
            if spec.selector and spec.selector.selects(labels) and one.is_beside(budget)
        )
        if spec.max_unavailable is not None:
            return min(pods, _scaled(spec.max_unavailable, pods))
        # With neither field, the controller expects no pods, and so allows no eviction.
        return 0 if spec.min_available is None else max(0, pods - _scaled(spec.min_available, pods))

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
        return found.view(schema.Data).entries if found else {}


def _filled_in(value: str, variables: dict[str, str]) -> str:
    known = all(variables.get(name) for name in _REFERENCE.findall(value))
    return _REFERENCE.sub(lambda reference: variables[reference[1]], value) if known else ""


def _scaled(share: int | str, pods: int) -> int:
    return share if isinstance(share, int) else math.ceil(int(share.removesuffix("%")) * pods / 100)

"""Manifests that could not be read, and whether a workload's budget could depend on them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import read_text
from spot_chaos.manifests.objects import Manifest

_NAME = re.compile(r"""(?i)name(?:Override)?["']?\s*+:\s*+["']?([\w.-]++)""")
_WORD = re.compile(r"[\w.-]+")
_DISRUPTION_BUDGET = re.compile(r"(?i)DisruptionBudget|\bpolicy/v1")
_OPEN_SELECTOR = re.compile(r"""matchExpressions|\b(?:selector|matchLabels)["']?\s*+:\s*+(?:\{\s*+\}|null)""")


@dataclass(frozen=True)
class Unread:
    """A file, chart, kustomization or object that was left out, and why."""

    problem: str
    sources: tuple[Path, ...]
    texts: tuple[str, ...] | None = None  # what it is written in; None where that cannot be seen
    may_be_a_workload: bool = True

    def bears_on(self, workload: Manifest) -> bool:
        """It names the workload or one of its ConfigMaps, or has a disruption budget that may select its pods."""
        if self.texts is None or not self._names.isdisjoint(_names_used_by(workload)):
            return True
        labels = workload.pod.metadata.labels.values()
        return bool(self._budgets) and (self._selects_openly or not self._words.isdisjoint(labels))

    @cached_property
    def _names(self) -> set[str]:
        return {match[1] for text in self.texts or () for match in _NAME.finditer(text)}

    @cached_property
    def _words(self) -> set[str]:
        return {match[0] for text in self.texts or () for match in _WORD.finditer(text)}

    @cached_property
    def _budgets(self) -> list[str]:
        return list(filter(_DISRUPTION_BUDGET.search, self.texts or ()))

    @cached_property
    def _selects_openly(self) -> bool:
        return any(map(_OPEN_SELECTOR.search, self._budgets))


def texts_of(files: Iterable[Path]) -> tuple[str, ...] | None:
    try:
        return tuple(map(read_text, files)) or None
    except BadInput, OSError:
        return None


def _names_used_by(workload: Manifest) -> Iterator[str]:
    yield workload.name
    for container in workload.pod.spec.running_containers:
        references = [source.config_map_ref for source in container.env_from]
        references += [one.value_from.config_map_key_ref for one in container.env if one.value_from]
        yield from (reference.name for reference in references if reference)

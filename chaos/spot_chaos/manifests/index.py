"""Finding objects by a key within a namespace, so that many workloads take no longer each than a few."""

from collections import defaultdict
from collections.abc import Hashable

from spot_chaos.manifests.objects import Manifest


class NamespacedIndex[T]:
    """Items filed under a key and the namespace of an object. One with no namespace is beside every other."""

    def __init__(self) -> None:
        self._anywhere: dict[Hashable, list[T]] = defaultdict(list)
        self._by_namespace: dict[tuple[Hashable, str | None], list[T]] = defaultdict(list)

    def add(self, key: Hashable, manifest: Manifest, item: T) -> None:
        self._anywhere[key].append(item)
        self._by_namespace[key, manifest.namespace].append(item)

    def count(self, key: Hashable) -> int:
        return len(self._anywhere.get(key, ()))

    def beside(self, manifest: Manifest, key: Hashable) -> list[T]:
        if manifest.namespace is None:
            return self._anywhere.get(key, [])
        return self._by_namespace.get((key, manifest.namespace), []) + self._by_namespace.get((key, None), [])

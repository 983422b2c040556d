"""Sources that give one object in different ways, as the overlays for two environments do."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from spot_chaos._util.phrases import listed
from spot_chaos.manifests.autoscalers import AUTOSCALER_KINDS
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.owners import SCALED_OWNERS
from spot_chaos.manifests.unread import Unread

_MOST_NAMED = 8
_IN_A_BUDGET = (*SCALED_OWNERS, *AUTOSCALER_KINDS, "PodDisruptionBudget", "ConfigMap")


def without_rivals(source_of: Mapping[Manifest, Path], namespace: str) -> tuple[list[Manifest], list[Unread]]:
    """An object that is repeated counts once. Those that differ are all left out, with one line that says where."""
    named: dict[Hashable, list[Manifest]] = defaultdict(list)
    for one in source_of:
        identity = (one.group, one.kind, one.namespace or namespace, one.name)
        named[identity if dig(one.body, "metadata", "name") else one].append(one)
    groups = [group for group in named.values() if any(one.body != group[0].body for one in group)]
    groups += _renamed_copies([group[0] for group in named.values()], source_of)
    rivals = {one: source_of[one] for group in groups for one in group}
    kept = [group[0] for group in named.values() if group[0] not in rivals]
    if not rivals:
        return kept, []
    texts = tuple(json.dumps(one.body) for one in rivals if one.is_a(*_IN_A_BUDGET))
    sources = tuple(dict.fromkeys(rivals.values()))
    return kept, [Unread(_problem(groups, source_of), sources, texts, any(one.is_a(*SCALED_OWNERS) for one in rivals))]


def _renamed_copies(manifests: list[Manifest], source_of: Mapping[Manifest, Path]) -> Iterator[list[Manifest]]:
    """Workloads that overlays made of one base, under other names but with the same labels: they would share pods."""
    copies: dict[Hashable, list[Manifest]] = defaultdict(list)
    for one in manifests:
        if one.is_a(*SCALED_OWNERS) and (base := one.place("kind")) and source_of[one].is_dir():
            labels = json.dumps(dig(one.body, *one.template_at, "metadata", "labels"), sort_keys=True)
            copies[base, one.namespace, labels].append(one)
    return (group for group in copies.values() if len({source_of[one] for one in group}) > 1)


def _problem(groups: list[list[Manifest]], source_of: Mapping[Manifest, Path]) -> str:
    first, *others = groups[0]
    homes = {source_of[one] for group in groups for one in group}
    if len(homes) == 1 or (len(groups) == 1 and not any(path.is_dir() for path in homes)):
        other = next((one for one in others if one.body != first.body), others[0])
        return f"{other.where()}: {other} is also at {first.where()}, and differs: give one of them"
    places: dict[str, None] = {}
    for group in groups:
        sources = [source_of[one] for one in group]
        folders = dict.fromkeys(path if path.is_dir() else path.parent for path in sources)
        tells_them_apart = len(folders) > 1 and all(folders.keys().isdisjoint(one.parents) for one in folders)
        places |= dict.fromkeys(map(str, folders if tells_them_apart else sources))
    names = listed(list(dict.fromkeys(str(group[0]) for group in groups)), 2)
    return f"there are rival versions of {names}: give one of {listed(sorted(places), _MOST_NAMED)}"

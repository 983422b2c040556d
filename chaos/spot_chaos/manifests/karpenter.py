"""What Karpenter reads in the user's objects. A `pod` here is a live one or a template."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from spot_chaos._util.durations import parse_go_duration
from spot_chaos.manifests.objects import Manifest, dig

TAINT = {"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


def names_karpenter(manifests: Iterable[Manifest]) -> bool:
    return any("karpenter.sh/" in repr(each.body) for each in manifests)


def node_grace_s(manifests: Iterable[Manifest]) -> float:
    """The shortest terminationGracePeriod of the NodePools."""
    pools = (each for each in manifests if (each.kind, each.group) == ("NodePool", "karpenter.sh"))
    periods = (dig(pool.body, "spec", "template", "spec", "terminationGracePeriod") for pool in pools)
    shortest_s = math.inf
    for period in filter(None, periods):
        with suppress(ValueError):  # the API server would refuse such a NodePool
            shortest_s = min(shortest_s, parse_go_duration(str(period)))
    return shortest_s


def tolerates_the_taint(pod: dict[str, Any]) -> bool:
    def matches(toleration: object) -> bool:
        key, value, effect = (dig(toleration, name) for name in ("key", "value", "effect"))
        any_value = dig(toleration, "operator") == "Exists"
        has_key = key == TAINT["key"] or (any_value and not key)
        return has_key and (any_value or not value) and effect in (None, "", TAINT["effect"])

    tolerations = dig(pod, "spec", "tolerations")
    return isinstance(tolerations, list) and any(map(matches, tolerations))


def undisrupted_for_s(pod: dict[str, Any]) -> float:
    """For how long from its start it is not evicted. A value that is neither "true" nor a duration is ignored."""
    value = dig(pod, "metadata", "annotations", DO_NOT_DISRUPT)
    with suppress(ValueError):
        return math.inf if value == "true" else parse_go_duration(str(value))
    return 0.0

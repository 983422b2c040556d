"""The fields of an object that the API server would refuse.

An unknown field may only be newer than the table, so it is a mistake just where it is plain what was meant.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from spot_chaos.manifests.built_in import built_in_api
from spot_chaos.manifests.documents import Key
lazy from spot_chaos.manifests.spelling import meant_by

# A wrong guess at these would be read as their default, and change a verdict.
_DECISIVE = {
    "terminationGracePeriodSeconds": "the pod's spec, beside `containers`",
    "lifecycle": "a container",
    "preStop": "a container's `lifecycle`",
    "replicas": "the spec of a Deployment, a StatefulSet or a Rollout",
    "minAvailable": "a PodDisruptionBudget's spec",
    "minReplicas": "a HorizontalPodAutoscaler's spec",
}
# With no known field, these would be read as no hook, or as a selector of every pod.
_NEVER_EMPTY = ("V1Lifecycle", "V1LifecycleHandler", "V1LabelSelector")
# A quantity is text in the table, and may be written as a number.
_TYPES = {
    "text": ((str, int, float), "text"),
    "int": ((int,), "a whole number"),
    "bool": ((bool,), "true or false"),
    "[": ((list,), "a list"),
    "{": ((dict,), "a mapping"),
}


class Flaw(NamedTuple):
    """Something in an object that the API server would refuse. After a mistake, the object cannot be trusted."""

    at: tuple[Key, ...]
    text: str
    is_mistake: bool = False


def flaws_in(value: Any, shape: str, at: tuple[Key, ...] = ()) -> Iterator[Flaw]:
    shape = shape.removesuffix("!")
    if value is None or shape == "any":
        return
    types, wanted = _TYPES.get(shape) or _TYPES.get(shape[0]) or _TYPES["{"]
    if type(value) not in types:
        name = next(key for key in reversed(at) if isinstance(key, str))
        yield Flaw(at, f"{'each item of ' * isinstance(at[-1], int)}{name!r} must be {wanted}")
    elif shape[0] in "[{":
        for key, inner in value.items() if shape[0] == "{" else enumerate(value):
            yield from flaws_in(inner, shape[1:], (*at, key))
    elif shape not in _TYPES:
        yield from _flaws_in_fields(value, shape, at)


def _flaws_in_fields(value: dict[str, Any], shape: str, at: tuple[Key, ...]) -> Iterator[Flaw]:
    fields = built_in_api().shapes[shape]
    for key, inner in value.items():
        if key in fields:
            yield from flaws_in(inner, fields[key], (*at, key))
        else:
            yield _unknown(key, value, shape, (*at, key))
    for key, inner in fields.items():
        if inner[-1] == "!" and key not in value:
            yield Flaw(at, f"{key!r} is required here")


def _unknown(key: str, mapping: dict[str, Any], shape: str, at: tuple[Key, ...]) -> Flaw:
    api = built_in_api()
    unset = [name for name in api.shapes[shape] if name not in mapping]
    if key in _DECISIVE and shape != "V1DaemonSetSpec":
        return Flaw(at, f"{key} belongs in {_DECISIVE[key]}", is_mistake=True)
    decisive = [name for name in unset if name in _DECISIVE]
    if meant := meant_by(key, unset) or meant_by(key, decisive, loosely=True):
        # Kubernetes does add plurals, as it did with clusterIPs and podCIDRs.
        may_be_newer = key == f"{meant}s" and meant not in (*_DECISIVE, "selector") and shape not in _NEVER_EMPTY
        return Flaw(at, f"Kubernetes knows no {key!r}: write {meant!r}", is_mistake=not may_be_newer)
    if shape in _NEVER_EMPTY and len(unset) == len(api.shapes[shape]):
        return Flaw(at, f"Kubernetes {api.release} has no {key!r} here, only {', '.join(unset)}", is_mistake=True)
    return Flaw(at, f"Kubernetes {api.release} has no field {key!r} here: kubectl refuses it, unless it is newer")

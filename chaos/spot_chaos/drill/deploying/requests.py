"""Resource requests on a kind node, which must hold every pod and a replacement. Limits stay as they are."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from kubernetes.utils import parse_quantity

from spot_chaos._util.errors import BadInput
from spot_chaos.kube.api import Json
from spot_chaos.manifests.objects import dig
from spot_chaos.manifests.pod_specs import child, containers_of, pod_template

# A container that requests no CPU gets next to none while the control plane beside it is busy.
_DEFAULTS = {"cpu": Decimal("0.1"), "memory": Decimal(0)}


class _Ask(NamedTuple):
    """What one container requests of a resource, and how many copies of it may run at once."""

    container: Json
    amount: Decimal | None
    copies: int


def fit_requests(objects: list[Json], capacity: Mapping[str, str]) -> list[str]:
    """Changes the objects, and says how. Half of the node is left to the control plane."""
    notes = []
    for resource in [each for each in _DEFAULTS if each in capacity]:
        asks = [
            _Ask(container, _requested(container, resource), int(dig(body, "spec", "replicas") or 1) + 1)
            for body in objects
            for container in containers_of(pod_template(body))
        ]
        default, room = _DEFAULTS[resource], parse_quantity(capacity[resource]) / 2
        total = sum((ask.amount or default) * ask.copies for ask in asks)
        share = min(1, room / total) if total else 1
        for ask in asks:
            if (amount := (ask.amount or default) * share) != (ask.amount or 0):
                written = f"{int(amount * 1000)}m" if resource == "cpu" else str(int(amount))
                child(child(ask.container, "resources"), "requests")[resource] = written
        if share < 1:
            notes.append(f"{resource} requests were scaled down to fit a node of {capacity[resource]}")
        elif default and not all(ask.amount for ask in asks):
            notes.append(f"containers with no {resource} request got one of {default}")
    return notes


def _requested(container: Json, resource: str) -> Decimal | None:
    """A limit is also the request, where there is none."""
    written = dig(container, "resources", "requests", resource) or dig(container, "resources", "limits", resource)
    try:
        return parse_quantity(str(written)) if written else None
    except ValueError:
        raise BadInput(f"container {container['name']}: {written!r} is not an amount of {resource}") from None

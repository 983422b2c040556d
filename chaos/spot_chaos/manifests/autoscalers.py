"""The replicas that a HorizontalPodAutoscaler, or KEDA's ScaledObject, gives a workload."""

from typing import NamedTuple

from spot_chaos.manifests import schema
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.objects import Manifest

AUTOSCALER_KINDS = ("HorizontalPodAutoscaler", "ScaledObject")

_PAUSED = "autoscaling.keda.sh/paused"
_PAUSED_AT = "autoscaling.keda.sh/paused-replicas"


class Scaling(NamedTuple):
    """The fewest replicas with which an autoscaler lets its target serve, and where that number is written."""

    autoscaler: Manifest
    target: schema.ObjectReference
    fewest: int | None  # None while it leaves the workload alone
    at: tuple[Key, ...] = ()
    wakes: bool = False  # it also scales a workload that has 0 replicas


def scaling_of(autoscaler: Manifest) -> Scaling:
    if autoscaler.kind == "HorizontalPodAutoscaler":
        spec = autoscaler.view(schema.Autoscaler).spec
        return Scaling(autoscaler, spec.scale_target_ref, max(1, spec.min_replicas), ("spec", "minReplicas"))
    keda = autoscaler.view(schema.ScaledObject)
    target, annotations = keda.spec.scale_target_ref, keda.metadata.annotations
    if (pinned := annotations.get(_PAUSED_AT, "")).isdecimal() and len(pinned) < 10:
        return Scaling(autoscaler, target, int(pinned), ("metadata", "annotations", _PAUSED_AT), wakes=True)
    if annotations.get(_PAUSED, "").lower() == "true":
        return Scaling(autoscaler, target, None)
    # KEDA goes to 0 only while there is no work, and then there is no pod to lose.
    return Scaling(autoscaler, target, max(1, keda.spec.min_replica_count), ("spec", "minReplicaCount"), wakes=True)

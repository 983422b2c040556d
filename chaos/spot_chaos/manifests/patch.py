"""A proposed grace period and preStop sleep, as a patch for the user and as a change to a drill's copy."""

import math
from copy import deepcopy
from typing import Any

from spot_chaos.manifests.describe import container_keys
from spot_chaos.manifests.objects import dig
from spot_chaos.manifests.owners import owner_of
from spot_chaos.manifests.target import Target


def proposal_patch(target: Target, *, grace_s: float, prestop_s: float | None) -> dict[str, Any]:
    """A patch for `kubectl patch` or Kustomize, of the object that holds the pod template."""
    holder = target.workload.lender or target.workload
    patch: dict[str, Any] = {"terminationGracePeriodSeconds": math.ceil(grace_s)}
    if prestop_s is not None:
        patch["containers"] = _patched_containers(target, prestop_s)
    for key in reversed(holder.pod_spec_at):
        patch = {str(key): patch}
    metadata = {"name": holder.name} | ({"namespace": holder.namespace} if holder.namespace else {})
    return {"apiVersion": holder.body["apiVersion"], "kind": holder.kind, "metadata": metadata, **patch}


def apply_proposal(target: Target, *, grace_s: float, prestop_s: float | None) -> None:
    """Makes the same change in the workload's body. No file is touched."""
    dig(target.workload.body, *target.workload.pod_spec_at)["terminationGracePeriodSeconds"] = math.ceil(grace_s)
    if prestop_s is not None:
        _set_sleep(_container(target), prestop_s)


def _patched_containers(target: Target, prestop_s: float) -> list[dict[str, Any]]:
    workload = target.workload
    if workload.lender or owner_of(workload).takes_strategic_merge:
        # A hook may have only one action, so the patch deletes the one that it replaces.
        hook = dict.fromkeys(dig(_container(target), "lifecycle", "preStop") or {}) | _sleep(prestop_s)
        return [{"name": target.container, "lifecycle": {"preStop": hook}}]
    containers: list[dict[str, Any]] = deepcopy(dig(workload.body, *workload.pod_spec_at, "containers"))
    _set_sleep(next(one for one in containers if one["name"] == target.container), prestop_s)
    return containers


def _container(target: Target) -> Any:
    return dig(target.workload.body, *container_keys(target.workload, target.container))


def _set_sleep(container: dict[str, Any], seconds: float) -> None:
    container["lifecycle"] = (container.get("lifecycle") or {}) | {"preStop": _sleep(seconds)}


def _sleep(seconds: float) -> dict[str, Any]:
    return {"sleep": {"seconds": math.ceil(seconds)}}

"""A proposed grace period and preStop sleep, as a patch for the user and as a change to a drill's copy."""

import math
from typing import Any

from spot_chaos.manifests.describe import container_keys
from spot_chaos.manifests.objects import POD_SPEC, dig
from spot_chaos.manifests.target import Target


def proposal_patch(target: Target, *, grace_s: float, prestop_s: float | None) -> dict[str, Any]:
    """A strategic-merge patch, for `kubectl patch` or Kustomize. Take it before `apply_proposal`.

    A hook may have only one action, so the patch deletes the one that it replaces.
    """
    workload = target.workload
    pod_spec: dict[str, Any] = {"terminationGracePeriodSeconds": math.ceil(grace_s)}
    if prestop_s is not None:
        old_actions = dig(_container(target), "lifecycle", "preStop") or {}
        hook = dict.fromkeys(old_actions) | _sleep(prestop_s)
        pod_spec["containers"] = [{"name": target.container, "lifecycle": {"preStop": hook}}]
    return {
        "apiVersion": workload.body["apiVersion"],
        "kind": workload.kind,
        "metadata": {"name": workload.name} | ({"namespace": workload.namespace} if workload.namespace else {}),
        "spec": {"template": {"spec": pod_spec}},
    }


def apply_proposal(target: Target, *, grace_s: float, prestop_s: float | None) -> None:
    """Makes the same change in the workload's body. No file is touched."""
    dig(target.workload.body, *POD_SPEC)["terminationGracePeriodSeconds"] = math.ceil(grace_s)
    if prestop_s is not None:
        container = _container(target)
        container["lifecycle"] = (container.get("lifecycle") or {}) | {"preStop": _sleep(prestop_s)}


def _container(target: Target) -> Any:
    return dig(target.workload.body, *container_keys(target.workload.pod.spec, target.container))


def _sleep(seconds: float) -> dict[str, Any]:
    return {"sleep": {"seconds": math.ceil(seconds)}}

"""Asking the API server to take one pod away."""

import time

from spot_chaos.history.events import Eviction
from spot_chaos.kube.api import Api, ApiError, Json, pod_path


def remove_pod(api: Api, pod: Json, key: str, *, delete_with_grace_s: int | None = None) -> Eviction:
    """One try. An eviction heeds disruption budgets, and a deletion does not."""
    attempt = Eviction(t=time.time(), pod=key, status=0)
    options: Json = {"preconditions": {"uid": pod["metadata"]["uid"]}}
    try:
        if delete_with_grace_s is None:
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "deleteOptions": options}
            eviction["metadata"] = {"name": pod["metadata"]["name"]}
            attempt.status = api.open("POST", f"{pod_path(pod)}/eviction", body=eviction).status
        else:
            options["gracePeriodSeconds"] = delete_with_grace_s
            attempt.status = api.open("DELETE", pod_path(pod), body=options).status
    except ApiError as error:
        causes = [cause.get("message", "") for cause in error.answer.get("details", {}).get("causes", [])]
        attempt.status, attempt.message = error.status, " ".join([error.message, *causes])
        if error.status not in (404, 409) and "disruptionbudget" not in attempt.message.lower().replace(" ", ""):
            raise
    return attempt


def mark_disrupted(api: Api, pod: Json, reason: str) -> None:
    """As the kubelet and the pod collector do, and an eviction does by itself. A Job's podFailurePolicy reads it."""
    if is_owned_by(pod, "Job"):
        patch = {"status": {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": reason}]}}
        api.merge(f"{pod_path(pod)}/status", patch, strategic=True)


def is_owned_by(pod: Json, kind: str) -> bool:
    return any(owner["kind"] == kind for owner in pod["metadata"].get("ownerReferences", []))

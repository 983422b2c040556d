from typing import Any

from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.owners.deployment import DeploymentOwner
from spot_chaos.manifests.owners.protocol import Deployable, Owner

_SUFFIX = "-rollout"  # while a team moves to Argo, a Deployment often has the Rollout's name
_SHARED_FIELDS = ("replicas", "selector", "template", "minReadySeconds", "progressDeadlineSeconds")


class RolloutOwner(Owner):
    """Argo's Rollout. Both it and a Deployment leave a lost pod to a ReplicaSet, so a Deployment stands in for it."""

    kind = "Rollout"
    groups = ("argoproj.io",)
    short_name = "ro"
    takes_strategic_merge = False

    def api_path(self, namespace: str, name: str) -> str:
        return DeploymentOwner().api_path(namespace, name + _SUFFIX)

    def deployable(self, body: dict[str, Any]) -> Deployable:
        spec = {name: value for name, value in body["spec"].items() if name in _SHARED_FIELDS}
        spec["strategy"] = {"rollingUpdate": _pace(body["spec"].get("strategy") or {})}
        name = body["metadata"]["name"]
        metadata = body["metadata"] | {"name": name + _SUFFIX}
        return Deployable(
            {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec},
            f"Deployment/{name}{_SUFFIX} stood in for Rollout/{name}, without its steps, analyses and traffic routing",
        )

    def template_reference(self, body: dict[str, Any]) -> tuple[Key, ...] | None:
        spec = body.get("spec")
        return ("spec", "workloadRef") if isinstance(spec, dict) and spec.get("workloadRef") else None


def _pace(strategy: dict[str, Any]) -> dict[str, Any]:
    """Blue-green starts every new pod before it stops an old one. A canary has a Deployment's limits and defaults."""
    if "blueGreen" in strategy:
        return {"maxSurge": "100%", "maxUnavailable": 0}
    canary = strategy.get("canary") or {}
    return {name: canary[name] for name in ("maxSurge", "maxUnavailable") if name in canary}

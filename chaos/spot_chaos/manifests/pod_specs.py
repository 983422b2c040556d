"""The pods inside any kind of object."""

from typing import Any, cast

from spot_chaos.manifests.objects import TEMPLATE_AT, dig


def pod_template(body: dict[str, Any]) -> dict[str, Any]:
    """The part with the pod's `metadata` and `spec`. Empty for an object that runs no pods."""
    template = dig(body, *TEMPLATE_AT[body["kind"]]) if body["kind"] in TEMPLATE_AT.keys() - {"PodTemplate"} else None
    return template if template and dig(template, "spec", "containers") else {}


def containers_of(template: dict[str, Any]) -> list[dict[str, Any]]:
    return [container for key in ("initContainers", "containers") for container in dig(template, "spec", key) or []]


def is_critical(pod: dict[str, Any]) -> bool:
    """Karpenter and the kubelet stop such a pod after the others."""
    return dig(pod, "spec", "priorityClassName") in ("system-cluster-critical", "system-node-critical")


def child(parent: dict[str, Any], key: str) -> dict[str, Any]:
    """The mapping under the key, made where it is missing or, as YAML gives for an empty key, None."""
    parent[key] = parent.get(key) or {}
    return cast(dict[str, Any], parent[key])

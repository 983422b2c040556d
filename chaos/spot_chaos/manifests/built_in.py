"""The kinds and fields that Kubernetes itself has. scripts/kubernetes_fields.py writes the table."""

from functools import cache
from pathlib import Path

import msgspec

# From Kubernetes' Deprecated API Migration Guide: the release by which each had gone, and its successor.
REMOVED_VERSIONS = {
    "apps/v1beta1": ("1.16", "apps/v1"),
    "apps/v1beta2": ("1.16", "apps/v1"),
    "extensions/v1beta1": ("1.22", "apps/v1, or networking.k8s.io/v1 for an Ingress"),
    "admissionregistration.k8s.io/v1beta1": ("1.22", "admissionregistration.k8s.io/v1"),
    "apiextensions.k8s.io/v1beta1": ("1.22", "apiextensions.k8s.io/v1"),
    "networking.k8s.io/v1beta1": ("1.22", "networking.k8s.io/v1"),
    "rbac.authorization.k8s.io/v1beta1": ("1.22", "rbac.authorization.k8s.io/v1"),
    "scheduling.k8s.io/v1beta1": ("1.22", "scheduling.k8s.io/v1"),
    "batch/v1beta1": ("1.25", "batch/v1"),
    "policy/v1beta1": ("1.25", "policy/v1"),
    "autoscaling/v2beta1": ("1.25", "autoscaling/v2"),
    "autoscaling/v2beta2": ("1.26", "autoscaling/v2"),
}


class BuiltInApi(msgspec.Struct):
    """One release's kinds, by `API_VERSION KIND`, and the fields of each shape.

    A field holds `text`, `int`, `bool`, `any` or a shape. Before that, `[` means a list of it and `{` a mapping to it.
    After it, `!` means that the field is required.
    """

    release: str
    kinds: dict[str, str]
    shapes: dict[str, dict[str, str]]


@cache
def built_in_api() -> BuiltInApi:
    return msgspec.json.decode(Path(__file__).with_name("kubernetes_fields.json").read_bytes(), type=BuiltInApi)


@cache
def newest_versions() -> dict[str, str]:
    """The API version to recommend for each built-in kind."""
    pairs = sorted((entry.split() for entry in built_in_api().kinds), key=lambda pair: _rank(pair[0]))
    return {kind: version for version, kind in pairs}


def is_built_in_group(group: str) -> bool:
    """A custom resource's group must have a dot."""
    return "." not in group or group in _groups()


@cache
def _groups() -> set[str]:
    return {entry.rpartition("/")[0] for entry in built_in_api().kinds}


def _rank(version: str) -> tuple[bool, bool, str]:
    return "alpha" not in version, "beta" not in version, version

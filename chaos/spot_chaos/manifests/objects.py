"""One Kubernetes object of the user's, and where it was written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from spot_chaos._util.errors import BadInput
from spot_chaos.history.facts import Place
from spot_chaos.manifests import schema
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.owners import OWNERS

Locate = Callable[[tuple[Key, ...]], Place | None]

TEMPLATE_AT: dict[str, tuple[Key, ...]] = {
    "PodTemplate": ("template",),
    "ReplicaSet": ("spec", "template"),
    **{kind: owner.template_at for kind, owner in OWNERS.items()},
}

# Other API groups reuse these names, as Knative does with Service.
KNOWN_KINDS: dict[str, tuple[tuple[str, ...], type[schema.View]]] = {
    "ReplicaSet": (("apps", "extensions"), schema.Controller),
    "PodTemplate": (("",), schema.Object),
    "Service": (("",), schema.Service),
    "ConfigMap": (("",), schema.Data),
    "Secret": (("",), schema.Data),
    "ServiceAccount": (("",), schema.Object),
    "PersistentVolumeClaim": (("",), schema.Object),
    "PodDisruptionBudget": (("policy",), schema.PodDisruptionBudget),
    "HorizontalPodAutoscaler": (("autoscaling",), schema.Autoscaler),
    "ScaledObject": (("keda.sh",), schema.ScaledObject),
    **{kind: (owner.groups, owner.shape) for kind, owner in OWNERS.items()},
}


@dataclass(eq=False)
class Manifest:
    """One Kubernetes object of the user's, which can tell the file and line of each of its keys."""

    body: dict[str, Any] = field(repr=False)
    locate: Locate = field(default=lambda keys: None, repr=False)
    origin: str = ""  # the file, the chart or the kustomization
    lender: Manifest | None = None  # the object whose pod template it uses

    @property
    def kind(self) -> str:
        return str(self.body.get("kind"))

    @property
    def group(self) -> str:
        return str(self.body.get("apiVersion")).rpartition("/")[0]

    @property
    def name(self) -> str:
        return str(dig(self.body, "metadata", "name") or dig(self.body, "metadata", "generateName") or "")

    @property
    def namespace(self) -> str | None:
        return str(dig(self.body, "metadata", "namespace") or "") or None

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    def place(self, *keys: Key) -> Place | None:
        """The line of this key, or of the nearest one that encloses it. Lists take an index."""
        return self.locate(keys)

    def where(self, *keys: Key) -> str:
        """The place as text, for a message."""
        place = self.place(*keys)
        return f"{place.file}:{place.line}" if place else self.origin

    def is_a(self, *kinds: str) -> bool:
        return self.kind in kinds and self.group in KNOWN_KINDS[self.kind][0]

    @property
    def is_helm_release(self) -> bool:
        """Flux's order to install a chart, whose objects only Helm can tell."""
        return (self.group, self.kind) == ("helm.toolkit.fluxcd.io", "HelmRelease")

    @property
    def has_pods(self) -> bool:
        return self.is_a(*TEMPLATE_AT)

    @property
    def template_at(self) -> tuple[Key, ...]:
        return TEMPLATE_AT[self.kind]

    @property
    def pod_spec_at(self) -> tuple[Key, ...]:
        return (*self.template_at, "spec")

    @property
    def pod(self) -> schema.PodTemplate:
        return self.view(schema.PodTemplate, at=self.template_at)

    def view[V: schema.View](self, shape: type[V], at: tuple[Key, ...] = ()) -> V:
        """Raises BadInput, with the line, where the body, or its part at these keys, does not have this shape."""
        part = dig(self.body, *at)
        if isinstance(part, dict):  # so that the rest, which may be large, is not copied
            part = {key: part[key] for key in shape.__struct_encode_fields__ if key in part}
        try:
            return msgspec.convert(_without_nulls(part), shape)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$")
            path = "".join(f".{key}" for key in at) + path
            keys = [name or int(index) for name, index in re.findall(r"\.(\w+)|\[([0-9]+)\]", path)]
            problem = problem.replace(" | null", "").replace("`object`", "a mapping").replace("`array`", "a list")
            raise BadInput(f"{self.where(*keys)}: {path.strip('.`') or 'the object'}: {problem}") from None


def dig(value: Any, *keys: Key) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        else:
            value = value[key] if isinstance(value, list) and isinstance(key, int) and key < len(value) else None
    return value


def _without_nulls(value: Any, key: str = "") -> Any:
    """Kubernetes reads a null field as unset, and a null in a map or list of texts as an empty text."""
    of_texts = key in ("data", "stringData", "labels", "annotations", "matchLabels", "binaryData", "args", "command")
    if isinstance(value, dict):
        kept = value.items() if of_texts else (item for item in value.items() if item[1] is not None)
        return {name: _without_nulls("" if inner is None else inner, name) for name, inner in kept}
    if isinstance(value, list):
        return [_without_nulls("" if inner is None and of_texts else inner) for inner in value]
    return value

"""What differs between the kinds of object that own pods."""

from typing import Any, NamedTuple, Protocol

from spot_chaos.manifests import schema
from spot_chaos.manifests.documents import Key


class Deployable(NamedTuple):
    """The object that a drill creates for an owner, and a note for the report where it is not the one written."""

    body: dict[str, Any]
    note: str | None = None


class Owner(Protocol):
    """A kind of object that runs pods and can be drilled. A variant inherits what it does as a Deployment does."""

    kind: str
    groups: tuple[str, ...]  # the current API group first
    short_name: str  # as kubectl takes it
    shape: type[schema.View] = schema.Controller
    template_at: tuple[Key, ...] = ("spec", "template")
    replicas_at: tuple[Key, ...] = ("spec", "replicas")  # empty where the number of pods cannot be set
    is_scaled: bool = True  # it keeps a number of pods running, and is whole when they are all ready
    on_every_node: bool = False
    runs_to_completion: bool = False
    takes_strategic_merge: bool = True  # a patch of a custom resource replaces each list whole

    def api_path(self, namespace: str, name: str) -> str:
        """Where the API server has the object that really runs the pods. `name` is the one that the user wrote."""

    def deployable(self, body: dict[str, Any]) -> Deployable:
        return Deployable(body)

    def template_reference(self, body: dict[str, Any]) -> tuple[Key, ...] | None:
        """Where the body names another object whose pod template it uses, if it does."""
        return None

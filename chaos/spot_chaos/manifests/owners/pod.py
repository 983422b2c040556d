from spot_chaos.manifests import schema
from spot_chaos.manifests.owners.protocol import Owner


class PodOwner(Owner):
    """A bare Pod, which nothing replaces."""

    kind = "Pod"
    groups = ("",)
    short_name = "po"
    shape = schema.PodTemplate
    template_at = ()
    replicas_at = ()
    is_scaled = False

    def api_path(self, namespace: str, name: str) -> str:
        return f"/api/v1/namespaces/{namespace}/pods/{name}"

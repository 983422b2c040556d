from spot_chaos.manifests.owners.protocol import Owner


class StatefulSetOwner(Owner):
    """A StatefulSet, which a drill creates as it is written."""

    kind = "StatefulSet"
    groups = ("apps",)
    short_name = "sts"

    def api_path(self, namespace: str, name: str) -> str:
        return f"/apis/apps/v1/namespaces/{namespace}/statefulsets/{name}"

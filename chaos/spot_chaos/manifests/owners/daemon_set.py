from spot_chaos.manifests.owners.protocol import Owner


class DaemonSetOwner(Owner):
    """A DaemonSet. It gets a pod on each of the drill's nodes, and a lost one is not replaced."""

    kind = "DaemonSet"
    groups = ("apps", "extensions")
    short_name = "ds"
    replicas_at = ()
    is_scaled = False
    on_every_node = True

    def api_path(self, namespace: str, name: str) -> str:
        return f"/apis/apps/v1/namespaces/{namespace}/daemonsets/{name}"

from spot_chaos.manifests.owners.protocol import Owner


class DeploymentOwner(Owner):
    """A Deployment, which a drill creates as it is written."""

    kind = "Deployment"
    groups = ("apps", "extensions")
    short_name = "deploy"

    def api_path(self, namespace: str, name: str) -> str:
        return f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"

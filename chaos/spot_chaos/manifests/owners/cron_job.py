from typing import Any

from spot_chaos.manifests import schema
from spot_chaos.manifests.owners.job import JobOwner
from spot_chaos.manifests.owners.protocol import Deployable

_SUFFIX = "-now"


class CronJobOwner(JobOwner):
    """A CronJob. One Job from its template stands in for it, as `kubectl create job --from` would make."""

    kind = "CronJob"
    short_name = "cj"
    shape = schema.Object
    template_at = ("spec", "jobTemplate", "spec", "template")
    replicas_at = ("spec", "jobTemplate", "spec", "parallelism")

    def api_path(self, namespace: str, name: str) -> str:
        return super().api_path(namespace, name + _SUFFIX)

    def deployable(self, body: dict[str, Any]) -> Deployable:
        name = body["metadata"]["name"]
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": body["metadata"] | {"name": name + _SUFFIX}}
        job = super().deployable(job | {"spec": body["spec"]["jobTemplate"]["spec"]}).body
        return Deployable(job, f"Job/{name}{_SUFFIX} stood in for CronJob/{name}, and ran at once")

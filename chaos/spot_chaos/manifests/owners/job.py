from typing import Any

from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.owners.protocol import Deployable, Owner

_WOULD_HIDE_IT = ("suspend", "ttlSecondsAfterFinished")


class JobOwner(Owner):
    """A Job. It takes no load, and is whole when it has completed."""

    kind = "Job"
    groups = ("batch",)
    short_name = "job"
    replicas_at: tuple[Key, ...] = ("spec", "parallelism")
    is_scaled = False
    runs_to_completion = True

    def api_path(self, namespace: str, name: str) -> str:
        return f"/apis/batch/v1/namespaces/{namespace}/jobs/{name}"

    def deployable(self, body: dict[str, Any]) -> Deployable:
        dropped = [field for field in _WOULD_HIDE_IT if body["spec"].pop(field, False) is not False]
        return Deployable(body, f"Job/{body['metadata']['name']} lost its {' and '.join(dropped)}" if dropped else None)

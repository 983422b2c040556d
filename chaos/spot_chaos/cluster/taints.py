"""Tainting a node without losing a taint that somebody else sets at the same moment."""

from spot_chaos.cluster.api import Api, ApiError, Json
from spot_chaos.waiting import poll


def add_taint(api: Api, node: str, taint: Json, *, cordon: bool = False) -> None:
    path = f"/api/v1/nodes/{node}"

    def attempt() -> bool:
        found = api.get(path)
        if found is None:
            return False
        taints = [each for each in found["spec"].get("taints", []) if each["key"] != taint["key"]]
        spec = {"taints": [*taints, taint]} | ({"unschedulable": True} if cordon else {})
        try:
            return bool(
                api.merge(path, {"metadata": {"resourceVersion": found["metadata"]["resourceVersion"]}, "spec": spec})
            )
        except ApiError as error:
            if error.status != 409:
                raise
            return False

    poll(attempt, seconds=10, what=f"node {node} to take a taint")

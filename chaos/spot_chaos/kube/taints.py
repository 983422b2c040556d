"""Changing a node's taints without losing one that somebody else sets at the same moment."""

from collections.abc import Callable

from spot_chaos._util.waiting import poll
from spot_chaos.kube.api import Api, ApiError, Json


def change_node(api: Api, name: str, new_spec: Callable[[Json], Json]) -> None:
    """`new_spec` gets the node as it is now. A node that is gone needs no change."""
    path = f"/api/v1/nodes/{name}"

    def attempt() -> bool:
        try:
            if found := api.get(path):
                unchanged = {"resourceVersion": found["metadata"]["resourceVersion"]}
                api.merge(path, {"metadata": unchanged, "spec": new_spec(found)})
        except ApiError as error:
            if error.status != 409:
                raise
            return False
        return True

    poll(attempt, seconds=10, what=f"node {name} to take a change")


def add_taint(api: Api, name: str, taint: Json, *, cordon: bool = False) -> None:
    def tainted(node: Json) -> Json:
        others = [each for each in node["spec"].get("taints", []) if each["key"] != taint["key"]]
        return {"taints": [*others, taint]} | ({"unschedulable": True} if cordon else {})

    change_node(api, name, tainted)

"""Storage on kind, where a volume is tied to the node that first uses it and no cloud's storage class exists."""

from collections import Counter

from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import WORKLOAD
from spot_chaos.manifests.objects import dig
from spot_chaos.manifests.pod_specs import pod_template


def localise_volumes(objects: list[Json]) -> list[str]:
    """Changes the objects, and says how. Only a claim through which two dependencies share data stays a claim."""
    notes = []
    users = Counter(_claim(volume) for body in objects for volume in dig(pod_template(body), "spec", "volumes") or [])
    for body in objects:
        title = f"{body['kind']}/{body['metadata']['name']}"
        if template := pod_template(body):
            volumes = template["spec"].get("volumes") or []
            moves = dig(template, "metadata", "labels", WORKLOAD)
            names = [each["name"] for each in volumes if _claim(each) and (moves or users[_claim(each)] == 1)]
            names += [claim["metadata"]["name"] for claim in body["spec"].pop("volumeClaimTemplates", None) or []]
            if names:
                kept = [volume for volume in volumes if volume["name"] not in names]
                template["spec"]["volumes"] = [
                    *kept,
                    *({"name": name, "emptyDir": {}} for name in dict.fromkeys(names)),
                ]
                notes.append(f"{title} got an empty folder for {' and '.join(names)}")
        elif body["kind"] == "PersistentVolumeClaim" and dig(body, "spec", "storageClassName"):
            del body["spec"]["storageClassName"]
            notes.append(f"{title} lost its storage class")
    return notes


def _claim(volume: Json) -> str | None:
    name: str | None = dig(volume, "persistentVolumeClaim", "claimName")
    return name

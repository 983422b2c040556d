"""Workloads that use another object's pod template, as a Rollout does with `workloadRef`."""

from copy import deepcopy
from functools import partial

from spot_chaos._util.errors import BadInput
from spot_chaos.history.facts import Place
from spot_chaos.manifests import schema
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.owners import OWNERS, owner_of


def reference_in(manifest: Manifest) -> tuple[Key, ...] | None:
    return owner_of(manifest).template_reference(manifest.body) if manifest.is_a(*OWNERS) else None


def with_borrowed_template(workload: Manifest, inventory: Inventory) -> Manifest:
    """The workload as its controller sees it, with the template filled in. Its places lead to the lender's file."""
    if (keys := reference_in(workload)) is None:
        return workload
    wanted = workload.view(schema.ObjectReference, at=keys)
    lender = inventory.find(wanted.kind, wanted.name, workload)
    if lender is None or not lender.has_pods:
        lack = f"{wanted.kind}/{wanted.name}, which the manifests lack: add its file"
        raise BadInput(f"{workload.where(*keys)}: {workload} takes its pod template from {lack}")
    if dig(workload.body, *workload.template_at, "spec", "containers"):
        raise BadInput(f"{workload.where(*keys)}: {workload} has both a template and {keys[-1]}: keep one")

    body = deepcopy(workload.body)
    dig(body, *workload.template_at[:-1])[workload.template_at[-1]] = deepcopy(dig(lender.body, *lender.template_at))
    body["spec"]["selector"] = body["spec"].get("selector") or deepcopy(dig(lender.body, "spec", "selector"))
    return Manifest(body, partial(_locate, workload, lender), workload.origin, lender)


def _locate(workload: Manifest, lender: Manifest, keys: tuple[Key, ...]) -> Place | None:
    depth = len(workload.template_at)
    if keys[:depth] == workload.template_at:
        return lender.place(*lender.template_at, *keys[depth:])
    return workload.place(*keys)

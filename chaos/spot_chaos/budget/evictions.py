"""What in a workload's manifests keeps its pods from being evicted at the notice."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from spot_chaos.history.facts import Place, Workload
from spot_chaos.manifests import karpenter
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.owners import owner_of
from spot_chaos.manifests.pod_specs import is_critical


class Hold(NamedTuple):
    """One reason for which a pod is not evicted."""

    reason: str
    fix: str
    place: Place | None
    only_under: str | None = None  # a disruption
    passes: bool = False  # it can end by itself within the window
    yields_to_node_pool: bool = True


def holds_on(manifest: Manifest, workload: Workload) -> list[Hold]:
    return [*_daemon_set(manifest), *_disruption_budgets(workload), *_karpenters(manifest)] if workload.replicas else []


def _daemon_set(manifest: Manifest) -> Iterator[Hold]:
    if owner_of(manifest).on_every_node:
        place = manifest.place("kind")
        fix = "Have the pod itself watch the notice for any last work, or name the --disruption that your nodes have"
        yield Hold("a drain leaves a DaemonSet's pods on their node", fix, place, only_under="drain")
        reason = "Karpenter evicts a DaemonSet's pod only when the node's ordinary pods have ended"
        yield Hold(reason, "Leave room in the window for those pods' grace", place, only_under="karpenter", passes=True)


def _disruption_budgets(workload: Workload) -> Iterator[Hold]:
    budgets, place = workload.disruption_budgets, workload.places.get("pdb")
    if len(budgets) > 1:
        reason = f"the disruption budgets {', '.join(one.name for one in budgets)} overlap, so every eviction fails"
        yield Hold(reason, "Keep one of them", place)
    elif budgets and budgets[0].evictions_allowed == 0:
        reason = f"the disruption budget {budgets[0].name} allows no eviction with replicas at {workload.replicas}"
        yield Hold(reason, "Set `maxUnavailable: 1`, or run more replicas", place)


def _karpenters(manifest: Manifest) -> Iterator[Hold]:
    pod = dig(manifest.body, *manifest.template_at)
    if karpenter.tolerates_the_taint(pod):
        yield Hold(
            f"Karpenter never evicts a pod that tolerates its taint {karpenter.TAINT['key']}",
            "Tolerate only the taints that the pod needs, each by its key",
            manifest.place(*manifest.pod_spec_at, "tolerations"),
            only_under="karpenter",
            yields_to_node_pool=False,
        )
    if lasts_s := karpenter.undisrupted_for_s(pod):
        passes = math.isfinite(lasts_s)
        yield Hold(
            f"Karpenter does not evict a pod with {karpenter.DO_NOT_DISRUPT}"
            + (f" in its first {lasts_s:g} s" if passes else ""),
            "Remove the annotation, or keep the pod off spot nodes: the cloud takes the node all the same",
            manifest.place(*manifest.template_at, "metadata", "annotations", karpenter.DO_NOT_DISRUPT),
            only_under="karpenter",
            passes=passes,
        )
    if is_critical(pod):
        yield Hold(
            "Karpenter evicts a critical pod only when the node's ordinary pods have ended",
            "Use a priority class of your own, or leave room in the window for those pods' grace",
            manifest.place(*manifest.pod_spec_at, "priorityClassName"),
            only_under="karpenter",
            passes=True,
        )

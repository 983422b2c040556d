"""Which disruption a workload would meet on a cloud, and the time that this leaves its pods."""

import math
from collections.abc import Sequence

from msgspec import Struct

from spot_chaos.manifests.karpenter import names_karpenter, node_grace_s
from spot_chaos.manifests.objects import Manifest
from spot_chaos.scenario.clouds import CLOUDS, NODE_SHUTDOWN_GRACE_S, Cloud
from spot_chaos.scenario.model import Scenario


class Terms(Struct, frozen=True, kw_only=True):
    """When a pod is stopped, the most grace that it gets, and when its node dies."""

    cloud: str
    disruption: str
    window_s: float
    eviction_delay_s: float
    pod_grace_s: float | None
    limited_by: str  # what sets the longest grace, in words
    node_grace_s: float = math.inf  # a NodePool's terminationGracePeriod

    @property
    def limits(self) -> tuple[float, float, float | None]:
        """The last arguments of the functions in `grace`."""
        return self.window_s, self.eviction_delay_s, self.pod_grace_s

    @property
    def is_node_shutdown(self) -> bool:
        return self.disruption == "node-shutdown"

    @property
    def evicts(self) -> bool:
        """Otherwise pods are stopped whatever their disruption budgets say."""
        return self.disruption == "karpenter" or self.pod_grace_s is None

    @property
    def overrules_in_time(self) -> bool:
        """Whether Karpenter deletes a pod that it may not evict, early enough for its grace to end in the window."""
        return self.node_grace_s < self.window_s


def terms_of(scenario: Scenario, manifests: Sequence[Manifest]) -> Terms:
    return terms_by_cloud(scenario, manifests)[scenario.cloud]


def terms_by_cloud(scenario: Scenario, manifests: Sequence[Manifest]) -> dict[str, Terms]:
    """Under the scenario's disruption, or else what would really happen. Its times apply to its own cloud only."""
    usual = "karpenter" if names_karpenter(manifests) else "drain"
    pool_s = node_grace_s(manifests)

    def on(cloud: Cloud) -> Terms:
        disruption = scenario.disruption or ("node-shutdown" if cloud.pod_grace_s else usual)
        window_s, delay_s = (scenario.window, scenario.eviction_delay) if cloud.name == scenario.cloud else (None, None)
        if window_s is None:
            window_s = cloud.window_s
        if delay_s is None:
            delay_s = cloud.eviction_delay_s if disruption == "drain" else 0.0
        cap_s, capped_by = _cap(cloud, disruption, pool_s - delay_s)
        return Terms(
            cloud=cloud.name,
            disruption=disruption,
            window_s=window_s,
            eviction_delay_s=delay_s,
            pod_grace_s=cap_s,
            limited_by=capped_by if cap_s is not None and cap_s < window_s - delay_s else cloud.name,
            node_grace_s=pool_s if disruption == "karpenter" else math.inf,
        )

    return {name: on(cloud) for name, cloud in CLOUDS.items()}


def _cap(cloud: Cloud, disruption: str, pool_left_s: float) -> tuple[float | None, str]:
    """The most grace that a pod gets, and who says so."""
    if disruption == "karpenter" and pool_left_s < (cloud.pod_grace_s or math.inf):
        # Karpenter grants the whole seconds that are left, and the first has begun by then.
        return float(max(math.ceil(pool_left_s) - 1, 1)), "the NodePool's terminationGracePeriod"
    if disruption == "node-shutdown" and cloud.pod_grace_s is None:
        return NODE_SHUTDOWN_GRACE_S, "a node shutdown"
    return cloud.pod_grace_s, cloud.name

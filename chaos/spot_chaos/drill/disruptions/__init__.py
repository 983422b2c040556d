"""The ways to stop a workload's pods. A new one is a file here and a line in the table below."""

from spot_chaos.cluster.staging import refuse_on_staging
from spot_chaos.drill.disruptions.drain import Drain
from spot_chaos.drill.disruptions.karpenter import Karpenter
from spot_chaos.drill.disruptions.no_notice import NoNotice
from spot_chaos.drill.disruptions.node_shutdown import NodeShutdown
from spot_chaos.drill.disruptions.own_handler import OwnHandler
from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.drill.plan import Plan
from spot_chaos.manifests.terms import terms_of
from spot_chaos.scenario.model import Scenario

_RECLAIMS: tuple[type[Reclaim], ...] = (
    Drain,
    Karpenter,
    NodeShutdown,
)


def reclaim_for(scenario: Scenario, plan: Plan, *, on_staging: bool) -> type[Reclaim]:
    """The one that is named, or else what would really happen."""
    if scenario.no_notice:
        return NoNotice
    if scenario.handler == "none":
        return OwnHandler
    if on_staging:
        refuse_on_staging(scenario)
        return Drain
    return {each.name: each for each in _RECLAIMS}[terms_of(scenario, plan.manifests).disruption]

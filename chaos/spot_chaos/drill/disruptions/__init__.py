"""The ways to stop a workload's pods. A new one is a file here and a line in the table below."""

from spot_chaos.drill.disruptions.drain import Drain
from spot_chaos.drill.disruptions.no_notice import NoNotice
from spot_chaos.drill.disruptions.own_handler import OwnHandler
from spot_chaos.drill.disruptions.protocol import Disruption
from spot_chaos.scenario.model import Scenario

_RECLAIMS: dict[str, type[Disruption]] = {
    "drain": Drain,
}


def reclaim_for(scenario: Scenario) -> type[Disruption]:
    if scenario.no_notice:
        return NoNotice
    return OwnHandler if scenario.handler == "none" else _RECLAIMS["drain"]

"""Rehearse the loss of a spot node against a real service.

pytest imports this package in every run, so each name is loaded only when it is asked for.
"""

lazy from spot_chaos._util.errors import BadInput, Inconclusive, SpotChaosError
lazy from spot_chaos.fixtures import App, Spot
lazy from spot_chaos.metadata.server import MetadataServer
lazy from spot_chaos.results import DrillResult, FleetResult

__all__ = ["App", "BadInput", "DrillResult", "FleetResult", "Inconclusive", "MetadataServer", "Spot", "SpotChaosError"]

"""Rehearse the loss of a spot node against a real service.

pytest imports this package in every run, so each name is loaded only when it is asked for.
"""

import importlib
from typing import TYPE_CHECKING

from spot_chaos.errors import BadInput, Inconclusive, SpotChaosError

if TYPE_CHECKING:
    from spot_chaos.cloud.server import MetadataServer
    from spot_chaos.fixtures import App, DrillResult, Spot

__all__ = ["App", "BadInput", "DrillResult", "Inconclusive", "MetadataServer", "Spot", "SpotChaosError"]

_HOMES = {"App": "fixtures", "DrillResult": "fixtures", "Spot": "fixtures", "MetadataServer": "cloud.server"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

"""A reclaim that the user's own handler must deal with."""

from typing import override

from spot_chaos.drill.disruptions.reclaim import Reclaim


class OwnHandler(Reclaim):
    """The notice is published, and the drill does nothing about it."""

    @override
    def _react(self, node: str) -> None:
        """That is for a handler in the manifests."""

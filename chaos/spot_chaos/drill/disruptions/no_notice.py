"""A reclaim with no warning."""

import time
from typing import override

from spot_chaos.drill.disruptions.reclaim import Reclaim
from spot_chaos.history.events import Notice


class NoNotice(Reclaim):
    """The node dies at once, and its metadata never says a word."""

    @override
    def _give_notice(self, node: str) -> float:
        now = time.time()
        self._recorder.drill.emit(Notice(t=now, node=node, deadline=now, published=False))
        return now

    @override
    def _react(self, node: str) -> None:
        """There is nothing to react to."""

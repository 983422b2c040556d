"""Timing a drill's steps."""

import time

from spot_chaos.history.events import Phase, PhaseStart
from spot_chaos.history.recorder import Source


class Phases:
    """Records when each step of a drill begins, and how long it took."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._current: tuple[str, bool, float] | None = None

    def enter(self, name: str, *, overhead: bool = True) -> None:
        self.leave()
        self._current = name, overhead, time.monotonic()
        self._source.emit(PhaseStart(name=name))

    def leave(self) -> None:
        if self._current:
            name, overhead, began = self._current
            self._source.emit(Phase(name=name, seconds=time.monotonic() - began, overhead=overhead))
        self._current = None

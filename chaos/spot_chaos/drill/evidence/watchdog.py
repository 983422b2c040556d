"""Watching the harness itself: how starved the machine is, and whether each part still lives."""

import threading
import time
from collections.abc import Callable

import psutil

from spot_chaos.history.events import Pressure
from spot_chaos.history.recorder import Recorder

_TICK_S = 0.1
_TICKS_PER_REPORT = 10


class Watchdog:
    def __init__(self, recorder: Recorder, *checks: Callable[[], None]) -> None:
        self._recorder, self._checks = recorder, checks
        self._stopped = threading.Event()
        self._done = recorder.spawn(self._watch)

    def _watch(self) -> None:
        psutil.cpu_percent()
        while not self._stopped.is_set():
            stall_s = max(self._oversleep() for _ in range(_TICKS_PER_REPORT))
            self._recorder.drill.emit(Pressure(cpu_busy=psutil.cpu_percent() / 100, stall_s=round(stall_s, 3)))
            for check in self._checks if stall_s < 1 else ():  # after a stall, the parts need a moment to be heard
                check()

    def _oversleep(self) -> float:
        began = time.monotonic()
        self._stopped.wait(_TICK_S)
        return max(time.monotonic() - began - _TICK_S, 0.0)

    def stop(self) -> None:
        self._stopped.set()
        self._done.result()

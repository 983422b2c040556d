"""Watching the harness itself: how starved the machine is, and whether each part still lives."""

import threading
import time
from collections.abc import Callable

from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.history.events import Pressure
from spot_chaos.history.recorder import Recorder

_TICK_S = 0.1
_TICKS_PER_REPORT = 10


class Watchdog:
    """Records the machine's CPU pressure each second, and runs checks that the harness still lives."""

    def __init__(self, recorder: Recorder, cpus: CpuMeter, *checks: Callable[[], None]) -> None:
        self._recorder, self._cpus, self._checks = recorder, cpus, checks
        self._stopped = threading.Event()
        self._done = recorder.spawn(self._watch)

    def _watch(self) -> None:
        self._cpus.busy()
        while not self._stopped.is_set():
            stall_s = max(self._oversleep() for _ in range(_TICKS_PER_REPORT))
            self._recorder.drill.emit(Pressure(cpu_busy=self._cpus.busy(), stall_s=round(stall_s, 3)))
            for check in self._checks if stall_s < 1 else ():  # after a stall, the parts need a moment to be heard
                check()

    def _oversleep(self) -> float:
        began = time.monotonic()
        self._stopped.wait(_TICK_S)
        return max(time.monotonic() - began - _TICK_S, 0.0)

    def stop(self) -> None:
        self._stopped.set()
        self._done.result()

"""Waiting for what other threads observe, always with a deadline."""

import threading
import time
from collections.abc import Callable

from spot_chaos._util.errors import Inconclusive


def poll[T](attempt: Callable[[], T | None], *, seconds: float, what: str, every: float = 0.05) -> T:
    """The first answer that is true, for the few things that send no event."""
    deadline = time.monotonic() + seconds
    while not (answer := attempt()):
        if time.monotonic() > deadline:
            raise Inconclusive(f"waited {seconds:g} s for {what}")
        time.sleep(every)
    return answer


class Waiter:
    """Lets threads wait for conditions. `notify` has each check again, and `abort` makes each raise Inconclusive."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._trouble: str | None = None

    def notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def abort(self, reason: str) -> None:
        with self._changed:
            self._trouble = self._trouble or reason
            self._changed.notify_all()

    def check(self) -> None:
        if self._trouble:
            raise Inconclusive(self._trouble)

    def within(self, seconds: float, holds: Callable[[], object]) -> bool:
        """Whether the condition came to hold in time."""
        with self._changed:
            held = self._changed.wait_for(lambda: self._trouble or holds(), max(seconds, 0))
            self.check()
            return bool(held)

    def until(self, holds: Callable[[], object], *, seconds: float, what: str) -> None:
        if not self.within(seconds, holds):
            raise Inconclusive(f"waited {seconds:g} s for {what}")

    def sleep_until(self, moment: float) -> None:
        self.within(moment - time.time(), lambda: False)

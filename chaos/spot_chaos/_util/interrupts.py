"""Making SIGTERM clean up as Ctrl-C does, and keeping either from cutting the clean-up short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


@contextmanager
def _handling(signals: list[signal.Signals], handler: Callable[..., Any]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handler) for number in signals if in_main_thread}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)


def sigterm_interrupts() -> AbstractContextManager[None]:
    return _handling([signal.SIGTERM], signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold an interruption back until the block, which must be bounded in time, is over."""
    held: list[int] = []
    with _handling([signal.SIGINT, signal.SIGTERM], lambda number, _: held.append(number)):
        yield
    if held:
        raise KeyboardInterrupt

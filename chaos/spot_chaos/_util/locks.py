"""File locks, which the kernel releases when their holder dies."""

import fcntl
import io
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from spot_chaos._util.waiting import poll


class _LockFile(io.FileIO):
    """An open file that gives up its lock as it is closed."""

    def close(self) -> None:
        # Closing is not enough: a program that another thread is starting holds a copy of the file for a moment.
        if not self.closed:
            fcntl.flock(self, fcntl.LOCK_UN)
        super().close()


def try_lock(path: Path, *, shared: bool = False) -> IO[bytes] | None:
    """An open file that holds the lock until it is closed."""
    file = _LockFile(path, "a")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def lock(path: Path, *, seconds: float, what: str, shared: bool = False) -> IO[bytes]:
    return poll(lambda: try_lock(path, shared=shared), seconds=seconds, what=what)


@contextmanager
def in_turn(queue: Path, *, seconds: float, what: str) -> Iterator[None]:
    """A lock that goes to its waiters in the order in which they came. Each holds a ticket in the folder `queue`."""
    queue.mkdir(exist_ok=True)
    ticket = queue / f"{time.time_ns()}-{secrets.token_hex(4)}.ticket"
    with lock(ticket, seconds=seconds, what=what):
        for earlier in sorted((each for each in queue.glob("*.ticket") if each < ticket), reverse=True):
            lock(earlier, seconds=seconds, what=what).close()
            earlier.unlink(missing_ok=True)
        with lock(queue / "head.lock", seconds=seconds, what=what):  # two that come at once may miss each other
            yield


def queued(queue: Path) -> int:
    """How many have their turn or wait for it."""
    tried = [try_lock(ticket) for ticket in queue.glob("*.ticket")]
    for abandoned in filter(None, tried):
        abandoned.close()
    return tried.count(None)

"""File locks, which the kernel releases when their holder dies."""

import fcntl
import io
from pathlib import Path
from typing import IO

from spot_chaos.waiting import poll


class _LockFile(io.FileIO):
    def close(self) -> None:
        """A program that another thread is starting holds a copy of the file for a moment, and with it the lock."""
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

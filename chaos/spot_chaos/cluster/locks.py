"""File locks, which the kernel releases when their holder dies."""

import fcntl
from pathlib import Path
from typing import IO

from spot_chaos.waiting import poll


def try_lock(path: Path, *, shared: bool = False) -> IO[bytes] | None:
    """An open file that holds the lock until it is closed."""
    file = path.open("ab")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def lock(path: Path, *, seconds: float, what: str, shared: bool = False) -> IO[bytes]:
    return poll(lambda: try_lock(path, shared=shared), seconds=seconds, what=what)

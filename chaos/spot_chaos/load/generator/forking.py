"""Becoming several processes, once Locust is imported. load/forks.py is the other end."""

import itertools
import os
import sys
from collections.abc import Sequence

import gevent  # type: ignore[import-untyped]
from gevent.monkey import get_original  # type: ignore[import-untyped]


def fork_for_each(descriptors: Sequence[int]) -> None:
    """Returns in each child, which has three of them as its standard streams. The parent reports on them, and exits."""
    children = {}
    for index, streams in enumerate(itertools.batched(descriptors, 3, strict=True)):
        if not (pid := get_original("os", "fork")()):
            os.setsid()
            _report(index, os.getpid())  # only now can its process group be killed
            for standard, descriptor in enumerate(streams):
                os.dup2(descriptor, standard)
            _close(descriptors)
            gevent.reinit()
            return
        children[pid] = index
    _close(descriptors)
    while children:
        pid, status = get_original("os", "waitpid")(-1, 0)
        _report(children.pop(pid), os.waitstatus_to_exitcode(status))
    sys.exit()


def _report(index: int, number: int) -> None:
    """In one write, so that the lines of several processes cannot mix."""
    os.write(1, f"{index} {number}\n".encode())


def _close(descriptors: Sequence[int]) -> None:
    for descriptor in descriptors:
        get_original("os", "close")(descriptor)

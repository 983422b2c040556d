"""Many Locust processes for the price of one import, which takes half a second of CPU."""

import os
import queue
import sys
from concurrent.futures import Future

from spot_chaos._util import shell
from spot_chaos._util.threads import background

_LOST = 1  # the exit code of one whose parent has gone


class Fork:
    """One of those processes, with the parts of `subprocess.Popen` that a drill uses."""

    def __init__(self) -> None:
        (its_input, stdin), (stdout, its_output), (stderr, its_errors) = os.pipe(), os.pipe(), os.pipe()
        self.stdin, self.stdout, self.stderr = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"), os.fdopen(stderr, "rb")
        self.own_ends = its_input, its_output, its_errors
        self.started, self.ended = Future[int](), Future[int]()

    @property
    def pid(self) -> int:
        return self.started.result()

    def poll(self) -> int | None:
        self.started.result()  # for one that never starts, `ended` is set first, so that no pid of it is ever used
        return self.ended.result() if self.ended.done() else None

    def wait(self) -> int:
        return self.ended.result()


class LocustForks:
    """Starts `count` idle Locust processes. Each ends when its input is closed."""

    def __init__(self, count: int) -> None:
        self.count, self._forks = count, [Fork() for _ in range(count)]
        self._untaken = queue.SimpleQueue[Fork]()
        ends = [end for fork in self._forks for end in fork.own_ends]
        self._parent = shell.start(
            sys.executable, "-P", "-m", "spot_chaos.load.generator", *map(str, ends), pass_fds=ends
        )
        for end in ends:
            os.close(end)
        for fork in self._forks:
            self._untaken.put(fork)
        self._followed = background(self._follow)

    def take(self) -> Fork:
        return self._untaken.get_nowait()

    def _follow(self) -> None:
        """The parent writes two lines for each, with its index: its pid, and later its exit code."""
        try:
            for line in self._parent.stdout or ():
                index, number = map(int, line.split())
                fork = self._forks[index]
                (fork.ended if fork.started.done() else fork.started).set_result(number)
        finally:
            for fork in self._forks:
                for news in (each for each in (fork.ended, fork.started) if not each.done()):
                    news.set_result(_LOST)

    def close(self) -> None:
        while not self._untaken.empty():
            fork = self.take()
            for pipe in (fork.stdin, fork.stdout, fork.stderr):
                pipe.close()
        with self._parent:
            shell.kill(self._parent)
            self._followed.result()

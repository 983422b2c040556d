"""Background work in daemon threads, which an interrupted run does not have to wait for."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial


def background[R](work: Callable[[], R]) -> Future[R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def together[R](*jobs: Callable[[], R]) -> list[R]:
    """Run the jobs at once. All have ended before the first error is raised."""
    futures = [background(job) for job in jobs]
    for future in futures:
        future.exception()
    return [future.result() for future in futures]


def for_each[T, R](items: Iterable[T], work: Callable[[T], R]) -> list[R]:
    return together(*(partial(work, item) for item in items))

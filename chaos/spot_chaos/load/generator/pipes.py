"""Standard input and output, as the line to the process that started this one."""

import os

import gevent  # type: ignore[import-untyped]
from gevent.monkey import get_original  # type: ignore[import-untyped]
from gevent.os import make_nonblocking, nb_write  # type: ignore[import-untyped]
from gevent.queue import Queue  # type: ignore[import-untyped]

from spot_chaos.load.messages import Frames, frame


class Pipes:
    """Framed messages on standard input and output.

    The process ends when its input does: a real thread sees to that, whatever a locustfile is busy with.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # for a locustfile's prints
        make_nonblocking(self._output)
        self._received, self._unsent = Queue(), Queue()
        self._loop = gevent.get_hub().loop
        get_original("_thread", "start_new_thread")(self._read, ())
        gevent.spawn(self._write)

    def receive(self) -> bytes:
        payload: bytes = self._received.get(timeout=24 * 3600)  # with no timer, gevent would see a deadlock
        return payload

    def send(self, payload: bytes) -> None:
        self._unsent.put(payload)

    def _read(self) -> None:
        frames = Frames()
        while data := os.read(self._input, 2**16):
            for payload in frames.feed(data):
                self._loop.run_callback_threadsafe(self._received.put, payload)
        os._exit(0)

    def _write(self) -> None:
        for payload in self._unsent:
            rest = memoryview(frame(payload))
            while rest:
                rest = rest[nb_write(self._output, rest) :]

"""One program on each node, which reports on its container runtime and its connections, and keeps its logs."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.resources import files
from subprocess import PIPE, TimeoutExpired

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.shell import kill, start
from spot_chaos.cluster.node import KindNode
from spot_chaos.history.recorder import Recorder

PINS = "/var/log/spot-chaos"
SILENCE_S = 15


class NodeStream:
    """The drill's end of node_stream.sh on one node."""

    def __init__(
        self,
        node: KindNode,
        recorder: Recorder,
        on_line: Callable[[str], None],
        *,
        namespaces: Iterable[str],
        node_ports: Iterable[int] = (),
        pod_port: int | None = None,
    ) -> None:
        self.node = node
        self._recorder, self._on_line = recorder, on_line
        self._heard_at = time.time()
        self._end_expected = False
        self.killed = False
        self.whole = True
        script = files(__package__).joinpath("node_stream.sh").read_text()
        arguments = "|".join(namespaces), PINS, "|".join(map(str, node_ports)), str(pod_port or "")
        self._process = start(*node.command(script, *arguments), stdin=PIPE)
        self._reader = recorder.spawn(self._read)

    def _read(self) -> None:
        for line in self._process.stdout or ():
            if line == b"alive\n":
                self._heard_at = time.time()
                self._recorder.waiter.notify()
            else:
                self._on_line(line.decode(errors="replace"))
        if not self._end_expected:
            self._lost("stopped reporting: the node, the Docker engine or the event stream died")

    def _lost(self, how: str) -> None:
        self.whole = False
        self._recorder.trouble(f"node {self.node.name} {how}", since=self._heard_at)

    def check(self) -> None:
        if not self._end_expected and time.time() - self._heard_at > SILENCE_S:
            self._lost(f"has been silent for {SILENCE_S} s")

    def expect_death(self) -> None:
        if time.time() - self._heard_at > SILENCE_S / 3:
            self._lost("had fallen silent before it was killed")
        self._end_expected = self.killed = True

    def finish(self) -> None:
        """Read a killed node's last words, or make sure that a surviving one was heard to the end."""
        if self.killed:
            with suppress(TimeoutError):
                self._reader.result(SILENCE_S)
            return
        asked = time.time()
        with suppress(OSError, Inconclusive):
            if self._process.stdin:
                self._process.stdin.write(b"\n")
                self._process.stdin.flush()
            if self._recorder.waiter.within(SILENCE_S, lambda: self._heard_at > asked):
                return
            self.check()
        self.whole = self.whole and time.time() - self._heard_at < 2

    def close(self) -> None:
        """It gets a moment to end by itself: Docker stalls for seconds on a program whose client was killed."""
        self._end_expected = True
        with suppress(OSError), self._process:
            with suppress(OSError, TimeoutExpired):
                if self._process.stdin:
                    self._process.stdin.close()
                self._process.wait(1)
            kill(self._process)
            self._reader.result()

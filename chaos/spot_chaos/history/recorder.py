"""Writing a history, from many threads."""

import shutil
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from spot_chaos._util.errors import Inconclusive, SpotChaosError
from spot_chaos._util.threads import background
from spot_chaos._util.waiting import Waiter
from spot_chaos.history.events import (
    FORMAT_VERSION,
    SHARED_BY_WORKLOADS,
    Closed,
    Connection,
    Deployed,
    End,
    Event,
    Header,
    Log,
    PodWarning,
    Recovery,
    Trouble,
)
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.history.redaction import Redactor
from spot_chaos.scenario.model import Scenario

Listener = Callable[[Event], None]


def recorded(scenario: Scenario) -> RecordedScenario:
    """An option that is renamed must be given its stored name here."""
    return msgspec.convert(scenario.without_secrets(), RecordedScenario)


class Source:
    """One stream of a history's events, which it numbers so that a gap shows."""

    def __init__(self, recorder: Recorder, name: str) -> None:
        self._recorder = recorder
        self._name = name
        self._count = 0
        self._ended = False
        self._lock = threading.RLock()

    def emit(self, event: Event) -> None:
        self.emit_all([event])

    def emit_all(self, events: Iterable[Event]) -> None:
        batch = list(events)
        with self._lock:
            if self._ended:
                return
            for event in batch:
                self._count += 1
                event.src, event.n = self._name, self._count
            self._recorder.write(batch)

    def end(self) -> None:
        """Vouch that nothing of this source is missing."""
        with self._lock:
            self.emit(End())
            self._ended = True


class Recorder:
    """Writes a history, with secrets removed.

    Events wait in a temporary file until `begin`, because a test settles its scenario step by step.
    """

    def __init__(self, listener: Listener | None = None, *, workload: str = "") -> None:
        self.workload = workload
        self.waiter = Waiter()
        self.redactor = Redactor()
        self._listener = listener
        self._lock = threading.Lock()
        self._encoder = msgspec.json.Encoder()
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._sources: list[str] = []
        self._troubles: set[str] = set()
        self._disk_error: str | None = None
        self.drill = self.source("drill")

    def source(self, name: str) -> Source:
        self.announce(name)
        return Source(self, name)

    def announce(self, name: str) -> None:
        """Expect a source that numbers its own events and delivers them through `append`."""
        self._sources.append(name)

    def assign(self, pod: str, owner: str) -> None:
        """Say whose pod this is. That matters only where several workloads share a reclaim."""

    def about(self, pod: str) -> Recorder:
        """The recorder of that pod's workload."""
        return self

    def begin(self, path: Path, scenario: Scenario) -> None:
        header = Header(src="header", n=1, version=FORMAT_VERSION, scenario=recorded(scenario))
        with self._lock, self._file as spool:
            try:
                self._file = path.open("wb")
                self._file.write(self._encoder.encode_lines([header]))
                spool.seek(0)
                shutil.copyfileobj(spool, self._file)
                self._file.flush()
            except OSError as error:
                self._disk_error = f"cannot write the history: {error}"
                raise Inconclusive(self._disk_error) from None

    def write(self, events: list[Event]) -> None:
        for event in events:
            if not isinstance(event, SHARED_BY_WORKLOADS):
                event.of = event.of or self.workload
            if isinstance(event, Recovery):
                event.account = self.redactor.redact(event.account)
            elif isinstance(event, Log):
                event.text = self.redactor.redact(event.text)
            elif isinstance(event, PodWarning | Trouble):
                event.message = self.redactor.redact(event.message)
            elif isinstance(event, Deployed):
                containers = [
                    replace(each, command=tuple(map(self.redactor.redact, each.command)))
                    for each in event.workload.containers
                ]
                event.workload = replace(event.workload, containers=tuple(containers))
        self.append(self._encoder.encode_lines(events))
        if self._listener:
            for event in events:
                self._listener(event)
        if not all(isinstance(event, Connection) for event in events):  # those are many, and no thread waits for one
            self.waiter.notify()

    def append(self, lines: bytes) -> None:
        """Add whole lines that are already encoded."""
        with self._lock:
            if self._disk_error or self._file.closed:
                return
            try:
                self._file.write(lines)
                self._file.flush()
            except OSError as error:
                self._disk_error = f"cannot write the history: {error}"
        if self._disk_error:
            self.waiter.abort(self._disk_error)

    def trouble(self, message: str, *, since: float | None = None) -> None:
        """Record that the harness failed, and end every wait."""
        if message not in self._troubles:
            self._troubles.add(message)
            self.drill.emit(Trouble(t=since or time.time(), message=message))
        self.waiter.abort(message)

    def spawn(self, work: Callable[[], object]) -> Future[None]:
        """Run a part of the harness in the background. Its failure is the drill's trouble."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.trouble(str(error) if isinstance(error, SpotChaosError) else traceback.format_exc())

        return background(guarded)

    def close(self) -> None:
        """Also ends the waits of whatever still runs in the background."""
        self.drill.emit(Closed(sources=self._sources))
        self.drill.end()
        with self._lock, suppress(OSError):
            self._file.close()
        self.waiter.abort("the drill is over")
        if self._disk_error:
            raise Inconclusive(self._disk_error)

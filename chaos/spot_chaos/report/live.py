"""Progress while drills run: a live view on a terminal, and plain lines elsewhere."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple, Self

from rich.console import RenderableType
from rich.live import Live
from rich.spinner import Spinner

from spot_chaos.history.events import Event, PhaseStart, Trouble
from spot_chaos.report.console import Lines, console_for, indented, words
from spot_chaos.report.progress import FOLLOWED, Progress

REFRESH_S = 0.25
HEARTBEAT_S = 15.0
CLOSE_TIMEOUT_S = 5.0


class _Step(NamedTuple):
    """Work outside any drill, such as starting the cluster, and when it began."""

    text: str
    began: float


class LiveView:
    """The progress of running drills, shown on a stream.

    Callers only add to a queue. One thread does the rest, so a slow or closed stream never holds up a drill.
    """

    def __init__(self, stream: IO[str], *, heartbeat_s: float = HEARTBEAT_S) -> None:
        self._stream = stream
        self._heartbeat_s = heartbeat_s
        self._console = console_for(stream)
        self._inbox: queue.SimpleQueue[tuple[Progress, Event] | _Step | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="spot-chaos-progress", daemon=True)
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="cyan")
        self._drills: dict[Progress, None] = {}
        self._step: _Step | None = None
        self._began = self._printed = time.monotonic()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._inbox.put(None)
        self._thread.join(CLOSE_TIMEOUT_S)

    def listener(self, name: str) -> Callable[[Event], None]:
        drill = Progress(name)

        def listen(event: Event) -> None:
            if type(event) in FOLLOWED:
                self._inbox.put((drill, event))

        return listen

    def step(self, text: str) -> None:
        """A step outside any drill. It lasts until the next one, or until a drill starts a phase."""
        self._inbox.put(_Step(text, time.monotonic()))

    def _run(self) -> None:
        with suppress(OSError, ValueError):  # the stream was closed: the drill's result does not depend on it
            if not (self._stream.isatty() and self._console.is_interactive):
                self._follow(self._heartbeat, min(self._heartbeat_s, 1))
                return
            with Live(
                console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            ) as live:
                self._live = live
                self._follow(lambda: live.update(self._view(), refresh=True), REFRESH_S)

    def _follow(self, tick: Callable[[], None], interval_s: float) -> None:
        due = 0.0
        while True:
            with suppress(queue.Empty):
                if (item := self._inbox.get(timeout=max(due - time.monotonic(), 0))) is None:
                    return
                self._take(item)
            if time.monotonic() >= due:
                tick()
                due = time.monotonic() + interval_s

    def _take(self, item: tuple[Progress, Event] | _Step) -> None:
        if isinstance(item, _Step):
            self._step = item
            self._print(item.text)
            return
        drill, event = item
        news = drill.follow(event)
        self._drills[drill] = None
        if isinstance(event, PhaseStart):
            self._step = None
        if news and (not self._live or isinstance(event, Trouble)):
            self._print(f"{drill.name}: {news}")

    def _statuses(self) -> list[list[str]]:
        statuses = [[f"{self._step.text} ({time.monotonic() - self._step.began:.0f} s)"]] if self._step else []
        for drill in self._drills:
            if drill.active:
                phase, *details = drill.status(time.time())
                statuses.append([f"{drill.name}: {phase}", *details])
        return statuses

    def _view(self) -> RenderableType:
        parts: list[RenderableType] = []
        for title, *details in self._statuses():
            self._spinner.text = words(title, "bold")
            parts += [self._spinner.render(time.monotonic()), *(indented(words(detail)) for detail in details)]
        return Lines(parts)

    def _heartbeat(self) -> None:
        if time.monotonic() - self._printed >= self._heartbeat_s:
            for status in self._statuses():
                self._print("; ".join(status))

    def _print(self, text: str) -> None:
        self._printed = time.monotonic()
        self._console.print(Lines([words(f"[{self._printed - self._began:5.1f} s] {text}")]))

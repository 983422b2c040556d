"""The drill's end of the pipes to Locust: commands go down, and the ledger comes up into the history."""

import os
import selectors
import signal
import subprocess
import sys
import time
from contextlib import suppress

import msgspec

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.history.events import LoadStatus
from spot_chaos.history.recorder import Recorder, Source
from spot_chaos.load.forks import Fork
from spot_chaos.load.messages import (
    Accepted,
    Command,
    Failed,
    Frames,
    LoadPlan,
    Report,
    Upward,
    encode,
    frame,
    ledger_source,
)

SILENCE_S = 15.0
JOIN_S = 120.0
STATUS_EVERY_S = 0.5
_decode = msgspec.msgpack.Decoder(Upward).decode


class LocustProcess:
    """The Locust process that a drill starts, as the drill sees it: it takes commands, and sends reports."""

    def __init__(self, recorder: Recorder, fork: Fork | None = None) -> None:
        self._recorder = recorder
        self._process = fork or shell.start(
            sys.executable, "-P", "-m", "spot_chaos.load.generator", stdin=subprocess.PIPE
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr  # noqa: PT018
        self._stdin, self._stdout, self._stderr = self._process.stdin, self._process.stdout, self._process.stderr
        self._complaint = b""
        self._workers = 0
        self._commands = 0
        self._reports: dict[int, Report] = {}
        self._heard: dict[int, float] = {}
        self._answer: Accepted | Failed | None = None
        self._checking = False
        self._closed = False
        self._status: Source | None = None
        self._status_at = 0.0
        self._stall_s = 0.0
        self.lost_in_warm_up = 0
        recorder.spawn(self._listen)

    @property
    def reports(self) -> list[Report]:
        return list(self._reports.values())

    def begin(self, plan: LoadPlan) -> None:
        """Waits only where Locust has input of the user's to check."""
        self._workers = plan.workers
        self._checking = bool(plan.locustfile or plan.remote_workers or plan.needs_reflection)
        self._status = self._recorder.source("load")
        for index in range(plan.workers):
            self._recorder.announce(ledger_source(index))
        self._send(plan)
        if self._checking:
            self._recorder.waiter.until(lambda: self._answer, seconds=JOIN_S, what="Locust to load its input")
            if isinstance(self._answer, Failed):
                problem = BadInput if self._answer.bad_input else Inconclusive
                raise problem(self._recorder.redactor.redact(self._answer.message))

    def wait_joined(self) -> None:
        what = "Locust to start" if self._workers == 1 else f"all {self._workers} load workers to connect"
        self._recorder.waiter.until(lambda: len(self._reports) == self._workers, seconds=JOIN_S, what=what)

    def command(self, command: Command) -> None:
        """Returns once every worker has obeyed."""
        self.wait_joined()
        self._commands += 1
        self._send(command)
        self._recorder.waiter.until(
            lambda: all(report.obeyed == self._commands for report in self.reports),
            seconds=2 * SILENCE_S,
            what="Locust to take a command",
        )

    def end(self) -> None:
        """Call it once every worker's ledger has ended. Locust then exits by itself."""
        self._emit_status()
        if self._status:
            self._status.end()
        self._release()

    def close(self) -> None:
        self._closed = True
        shell.kill(self._process)
        self._release()

    def _release(self) -> None:
        self._closed = True
        with suppress(BrokenPipeError):
            self._stdin.close()

    def _send(self, message: LoadPlan | Command) -> None:
        with suppress(BrokenPipeError):  # the listener reports why
            self._stdin.write(frame(encode(message)))
            self._stdin.flush()

    def _listen(self) -> None:
        frames = Frames()
        with self._stdout, self._stderr, selectors.DefaultSelector() as selector:
            selector.register(self._stdout, selectors.EVENT_READ)
            selector.register(self._stderr, selectors.EVENT_READ)
            while self._stdout in selector.get_map():
                for key, _ in selector.select(STATUS_EVERY_S):
                    data = os.read(key.fd, 2**16)
                    if not data:
                        selector.unregister(key.fileobj)
                    elif key.fileobj is self._stderr:
                        self._complaint = (self._complaint + data)[-(2**16) :]
                    else:
                        for payload in frames.feed(data):
                            self._take(_decode(payload))
                self._check_silence()
        self._fail(self._why_it_ended())

    def _take(self, message: Upward) -> None:
        if isinstance(message, Report):
            if message.lines:
                self._recorder.append(message.lines)
            self._reports[message.index] = message
            self._heard[message.index] = time.monotonic()
            self._stall_s = max(self._stall_s, message.stall_s)
            if time.monotonic() - self._status_at >= STATUS_EVERY_S:
                self._emit_status()
        elif self._answer is None and (self._checking or isinstance(message, Accepted)):
            self._closed |= isinstance(message, Failed)
            self._answer = message
        elif isinstance(message, Failed):
            self._fail(message.message)
        self._recorder.waiter.notify()

    def _emit_status(self) -> None:
        reports = self.reports
        status = LoadStatus(
            sent=sum(report.sent for report in reports),
            lost=sum(report.lost for report in reports) - self.lost_in_warm_up,
            open=sum(report.open for report in reports),
            stall_s=round(self._stall_s, 4),
        )
        self._status_at, self._stall_s = time.monotonic(), 0.0
        if self._status:
            self._status.emit(status)

    def _check_silence(self) -> None:
        for index, heard in self._heard.items():
            if time.monotonic() - heard > SILENCE_S:
                who = "Locust" if self._workers == 1 else f"load worker {index}"
                self._fail(f"{who} has been silent for {SILENCE_S:g} s")

    def _why_it_ended(self) -> str:
        code = self._process.wait()
        if code == -signal.SIGALRM:
            return "Locust reached its time limit"
        if code < 0:
            return f"Locust was killed by signal {-code}"
        return "\n".join([f"Locust exited with {code}", *self._complaint.decode(errors="replace").splitlines()[-10:]])

    def _fail(self, cause: str) -> None:
        if not self._closed:
            self._closed = True
            self._recorder.trouble(cause, since=min((report.t for report in self.reports), default=None))
            shell.kill(self._process)

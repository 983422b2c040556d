"""The measured command, with its events and its output going into the history."""

import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import psutil

from spot_chaos._util import shell
from spot_chaos._util.errors import Inconclusive
from spot_chaos.drill.evidence.runtime import GO_BUILD_ID
from spot_chaos.history.events import ContainerStarted, Exit, ForceKill, Log, MainProcess, StopSignal, log_source
from spot_chaos.history.recorder import Recorder
from spot_chaos.judge.lines import SPRING_BOOT
from spot_chaos.measure.supervisor import CONTAINER, POD

LONGEST_LINE = 2**16  # a longer one is split
CLEAN_UP_S = 30.0
_decode = msgspec.json.Decoder(ContainerStarted | StopSignal | ForceKill | Exit).decode


@dataclass(frozen=True)
class Launch:
    """The command to measure, and how it is stopped."""

    command: Sequence[str]
    stop_signal: int
    grace_s: float


class MeasuredProcess:
    """The running command, under its supervisor."""

    def __init__(self, recorder: Recorder, launch: Launch) -> None:
        self._recorder, self._launch = recorder, launch
        self._last_lines: deque[str] = deque(maxlen=10)
        self._exit: Exit | None = None
        self._expected_to_end = False
        self.runs_spring_boot = False
        self.early_exit: str | None = None
        supervisor = [
            sys.executable,
            "-P",
            "-m",
            "spot_chaos.measure.supervisor",
            str(launch.stop_signal),
            str(launch.grace_s),
        ]
        self._supervisor = shell.start(*supervisor, *launch.command, stdin=subprocess.PIPE)
        self._log_read = recorder.spawn(self._read_log)
        self._events_read = recorder.spawn(self._read_events)
        self._events_read.add_done_callback(lambda _: recorder.waiter.notify())

    def record_programs(self) -> None:
        """They tell its runtime. Unlike a container's PID 1, it gets every signal, whether it handles it or not."""
        with suppress(psutil.Error, OSError, IndexError):
            tree = psutil.Process(self._supervisor.pid).children(recursive=True)[:64]
            programs = [process.name() for process in tree]
            with Path(tree[0].exe()).open("rb") as program:
                programs += ["go"] * bool(
                    re.search(GO_BUILD_ID, program.read(8192).replace(b"\0", b"").decode("latin-1"))
                )
            catches = [self._launch.stop_signal]
            self._recorder.drill.emit(
                MainProcess(pod=POD, container=CONTAINER, name=programs[0], catches=catches, programs=programs)
            )

    def stop(self) -> None:
        """Send the stop signal, and wait until the whole tree has ended and its output is read."""
        assert self._supervisor.stdin
        self._expected_to_end = True
        with suppress(BrokenPipeError):
            os.write(self._supervisor.stdin.fileno(), b"s")
        seconds = self._launch.grace_s + CLEAN_UP_S
        self._recorder.waiter.until(self._events_read.done, seconds=seconds, what="the command's processes to end")

    def close(self) -> None:
        """Kill what is left of the tree."""
        assert self._supervisor.stdin
        self._expected_to_end = True
        self._supervisor.stdin.close()
        wait([self._events_read], CLEAN_UP_S)
        shell.kill(self._supervisor)

    def _read_log(self) -> None:
        assert self._supervisor.stderr
        source = self._recorder.source(log_source(POD, CONTAINER))
        with self._supervisor.stderr as output:
            for line in iter(partial(output.readline, LONGEST_LINE), b""):
                event = Log(pod=POD, container=CONTAINER, text=line.decode(errors="replace").rstrip("\r\n"))
                source.emit(event)
                self._last_lines.append(event.text)
                self.runs_spring_boot |= bool(re.search(SPRING_BOOT, event.text))
        source.end()

    def _read_events(self) -> None:
        assert self._supervisor.stdout
        source = self._recorder.source("runtime")
        with self._supervisor.stdout as lines:
            for event in map(_decode, lines):
                source.emit(event)
                if isinstance(event, Exit):
                    self._exit = event
        if not self._exit:
            with suppress(ProcessLookupError):
                os.killpg(self._supervisor.pid, signal.SIGKILL)
            raise Inconclusive("the process that watched the command has died")
        source.end()
        wait([self._log_read], CLEAN_UP_S)
        if not self._expected_to_end:
            advice = "" if self._exit.code else " (it must stay in the foreground)"
            cause = f"the command exited with {self._exit.code} before it was told to stop{advice}"
            self.early_exit = "\n".join([cause, *self._last_lines])
            raise Inconclusive(self.early_exit)

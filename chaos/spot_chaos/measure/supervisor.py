"""Runs the measured command as a container runtime would: `supervisor SIGNAL GRACE COMMAND...`.

A byte on standard input sends the stop signal. Events go to standard output, and the command's output to standard
error. When the command exits, or standard input ends because `measure` has died, all that the command started is
killed. As a process of its own, it also stamps the exit without waiting on anything else.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import msgspec
import psutil

from spot_chaos.history.events import ContainerStarted, Event, Exit, ForceKill, StopSignal

POD = "process"
CONTAINER = "main"
_PR_SET_CHILD_SUBREAPER = 36


def supervise(stop_signal: int, grace_s: float, command: list[str]) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # daemons stay among our descendants
    # The command may signal its whole group. A handler, unlike an ignored signal, is not inherited.
    for number in {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, stop_signal}:
        signal.signal(number, lambda *_: None)
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    except OSError as error:
        print(error, file=sys.stderr)
        _emit(Exit(pod=POD, container=CONTAINER, code=127))
        return
    try:
        _emit(ContainerStarted(pod=POD, container=CONTAINER))
        threading.Thread(target=_obey, args=(process, stop_signal, grace_s), daemon=True).start()
        code = process.wait()
        _emit(Exit(pod=POD, container=CONTAINER, code=128 - code if code < 0 else code))
    finally:
        _kill_descendants()


def _obey(process: subprocess.Popen[bytes], stop_signal: int, grace_s: float) -> None:
    def force() -> None:
        if process.returncode is None:
            _emit(ForceKill(pod=POD, container=CONTAINER))
            process.kill()

    if os.read(0, 1):
        _emit(StopSignal(pod=POD, container=CONTAINER, signal=stop_signal))
        process.send_signal(stop_signal)
        threading.Timer(grace_s, force).start()  # a daemon, like this thread
        os.read(0, 1)
    process.kill()


def _emit(event: Event) -> None:
    with suppress(BrokenPipeError):
        os.write(1, msgspec.json.encode(event) + b"\n")


def _kill_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
        with suppress(ChildProcessError):
            os.wait()
    if sys.platform != "linux":
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    supervise(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])

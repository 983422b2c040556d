"""The one way to run another program."""

import atexit
import os
import shlex
import signal
import subprocess
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Protocol

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.threads import background

_children: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()


class CommandFailed(Inconclusive):
    """Another program exited with an error, or did not end in time."""

    def __init__(self, command: list[str], problem: str, stderr: str = "") -> None:
        super().__init__(f"`{shlex.join(command)}` {problem}\n{stderr}".rstrip())
        self.stderr = stderr


def child_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment in which no program can find the user's own clusters."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
    return {**inherited, "KUBECONFIG": os.devnull, **(extra or {})}


def start(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    stdin: int = subprocess.DEVNULL,
    pass_fds: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Start a program in a session of its own, so that Ctrl-C reaches us and we decide how it ends."""
    try:
        process = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=child_environment(env),
            start_new_session=True,
            pass_fds=pass_fds,
        )
    except FileNotFoundError:
        raise BadInput(f"{command[0]} is not on PATH: install it") from None
    except PermissionError:
        raise BadInput(f"{command[0]} is not executable") from None
    _children.add(process)
    return process


class Started(Protocol):
    """A process that leads a session of its own."""

    @property
    def pid(self) -> int: ...

    def poll(self) -> int | None: ...

    def wait(self) -> int: ...


def kill(process: Started) -> None:
    """End a program, and those that it started."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@atexit.register
def _kill_children() -> None:
    for process in list(_children):
        kill(process)


@contextmanager
def streaming(*command: str | Path, timeout: float) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The program's input and output, for data too large to hold. Its own failure outranks a reader's or writer's."""
    words = [str(word) for word in command]
    process = start(*words, stdin=subprocess.PIPE)
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    stderr = background(process.stderr.read)
    timer = threading.Timer(timeout, kill, [process])
    timer.daemon = True
    timer.start()
    try:
        with suppress(BrokenPipeError), process.stdin:
            yield process.stdin, process.stdout
        process.stdout.read()
        process.wait()
    except Exception:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        if not process.returncode:
            raise
    finally:
        timer.cancel()
        kill(process)
        complaint = stderr.result().decode(errors="replace")
        process.stdout.close()
        process.stderr.close()
    if process.returncode:
        late = process.returncode == -signal.SIGKILL
        problem = f"did not end within {timeout:g} s" if late else f"exited with {process.returncode}"
        raise CommandFailed(words, problem, complaint)


def run_bytes(
    *command: str | Path, stdin: bytes = b"", timeout: float = 60, env: Mapping[str, str] | None = None
) -> bytes:
    words = [str(word) for word in command]
    with start(*words, env=env, stdin=subprocess.PIPE) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise CommandFailed(words, f"did not end within {timeout:g} s") from None
        finally:
            kill(process)
    if process.returncode:
        raise CommandFailed(words, f"exited with {process.returncode}", stderr.decode(errors="replace"))
    return stdout


def run(*command: str | Path, stdin: bytes = b"", timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    return run_bytes(*command, stdin=stdin, timeout=timeout, env=env).decode(errors="replace")

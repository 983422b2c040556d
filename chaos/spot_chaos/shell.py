"""The one way to run another program."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from spot_chaos.errors import BadInput, Inconclusive


class CommandFailed(Inconclusive):
    def __init__(self, command: list[str], problem: str, stderr: str = "") -> None:
        super().__init__(f"`{shlex.join(command)}` {problem}\n{stderr}".rstrip())
        self.stderr = stderr


def child_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment in which no program can find the user's own clusters."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
    return {**inherited, "KUBECONFIG": os.devnull, **(extra or {})}


def start(
    *command: str | Path, env: Mapping[str, str] | None = None, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Start a program in a session of its own, so that Ctrl-C reaches us and we decide how it ends."""
    try:
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=child_environment(env),
            start_new_session=True,
        )
    except FileNotFoundError:
        raise BadInput(f"{command[0]} is not on PATH: install it") from None


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a program from `start`, and those that it started."""
    if process.poll() is None:
        os.killpg(process.pid, 9)
    process.wait()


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

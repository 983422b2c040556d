"""Tells what a container runs, and gives that runtime's own fixes. The signs and the fixes are in runtimes.toml."""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files


@dataclass(frozen=True)
class Runtime:
    """A server, framework or language: the signs that it is running, and its own fix for each kind of finding."""

    name: str
    language: str | None = None
    program: str | None = None
    line: str | None = None
    server: str | None = None
    fixes: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)

    def fix(self, kind: str) -> str | None:
        """The exact settings or calls that mend this kind of finding, if this runtime has any of its own."""
        return self.fixes.get(kind)


@functools.cache
def known_runtimes() -> tuple[Runtime, ...]:
    """Every runtime, the most specific first."""
    table = tomllib.loads(files(__package__).joinpath("runtimes.toml").read_text(encoding="utf-8"))
    return tuple(Runtime(name, **entry) for name, entry in table.items())


def identify(programs: Sequence[str], lines: Sequence[str], server: str) -> Runtime | None:
    """The runtime that the evidence shows, or None.

    `programs` are the container's process names as /proc/PID/comm has them, and `go` if one was built by Go. `lines`
    are its first log lines, without colours. `server` is the Server header of its answers, or "".
    """
    running = [runtime for runtime in known_runtimes() if _shown(runtime.program, programs, whole=True)]
    languages = {runtime.language or runtime.name for runtime in running}
    for runtime in known_runtimes():
        # A line can be quoted and a header can be passed on by a proxy, so neither counts against the processes.
        possible = not running or (runtime.language or runtime.name) in languages
        if runtime in running or (possible and (_shown(runtime.line, lines) or _shown(runtime.server, [server]))):
            return runtime
    return None


def _shown(pattern: str | None, texts: Sequence[str], *, whole: bool = False) -> bool:
    find = re.fullmatch if whole else re.search
    return pattern is not None and any(find(pattern, text) for text in texts)

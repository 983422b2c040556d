"""How long a preStop hook takes, as far as its manifest tells."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from spot_chaos._util.durations import LONGEST_S
from spot_chaos.manifests import schema
from spot_chaos.manifests.scripts import commands, expanded, program, script_of

LONGEST_SCRIPT = 64 * 1024
DEEPEST_SHELL = 3

# Programs that work on the container's own files and processes, and return at once.
_INSTANT = frozenset(
    {":", "[", "cd", "chmod", "cp", "date", "echo", "false", "kill", "killall", "ln", "mkdir", "mv", "pkill"}
    | {"printf", "rm", "sed", "set", "test", "touch", "true"}
)
_WRAPPERS = ("env", "busybox", "exec", "command")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_INTERVAL = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)([smhd]?)")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Delay(NamedTuple):
    """How long a preStop hook takes, as far as its text tells."""

    at_least_s: float = 0.0
    exact: bool = True
    broken: str | None = None  # why it fails, where that is certain

    @property
    def seconds(self) -> float | None:
        return self.at_least_s if self.exact else None


_UNKNOWN = Delay(exact=False)


def action_of(hook: schema.Hook | None) -> Literal["sleep", "exec", "http", "tcp"] | None:
    if hook is None:
        return None
    if hook.exec:
        return "exec"
    return "http" if hook.http_get else "sleep" if hook.sleep else "tcp" if hook.tcp_socket else None


def delay_of(hook: schema.Hook | None, environment: Mapping[str, str]) -> Delay:
    if hook and hook.exec:
        return exec_delay(hook.exec.command, environment)
    if hook and hook.sleep:
        return Delay(float(hook.sleep.seconds))
    if hook and hook.tcp_socket:
        return Delay(broken="the kubelet does not run tcpSocket hooks")
    return _UNKNOWN if hook and hook.http_get else Delay()


def exec_delay(argv: Sequence[str], environment: Mapping[str, str]) -> Delay:
    """The kubelet runs the words as they are: with no shell, and with no $(VARIABLE) filled in."""
    if not argv:
        return Delay(broken="its command is empty")
    if re.match(r"\S*(?:sleep|sh) ", argv[0]):
        return Delay(broken="its command is one word with spaces in it, and no shell splits it")
    return _command_delay(argv, dict(environment), depth=0)


def _command_delay(argv: Sequence[str | None], variables: dict[str, str], depth: int) -> Delay:
    """None stands for a word that only running the script would tell."""
    argv = argv[next((index for index, word in enumerate(argv) if program(word or "") not in _WRAPPERS), len(argv)) :]
    if not argv or program(argv[0] or "") in _INSTANT:
        return Delay()
    words = [word for word in argv if word is not None]
    if len(words) < len(argv):
        return _UNKNOWN
    if program(words[0]) == "sleep":
        return _sleep(words[1:])
    script = script_of(words)
    if script is None or depth >= DEEPEST_SHELL or len(script) > LONGEST_SCRIPT:
        return _UNKNOWN
    return _script_delay(script, dict(variables), depth + 1)


def _sleep(operands: Sequence[str]) -> Delay:
    if not operands:
        return Delay(broken="`sleep` is given no time; after `sh -c`, the whole script must be one word")
    if any(operand.lower() in ("inf", "infinity") for operand in operands):
        return Delay(LONGEST_S, exact=False)
    intervals = [match for operand in operands if (match := _INTERVAL.fullmatch(operand.strip(" ")))]
    if len(intervals) == len(operands):
        return Delay(min(LONGEST_S, sum(float(interval[1]) * _UNITS[interval[2]] for interval in intervals)))
    if any(re.search(r"[$;&|\r]", operand) for operand in operands):
        return Delay(broken="`sleep` is given text that is not a time, such as shell syntax with no shell to read it")
    return _UNKNOWN


def _script_delay(script: str, variables: dict[str, str], depth: int) -> Delay:
    """Commands are taken to succeed: what follows `&&` counts, and what follows `||` makes the time unknown."""
    total_s, exact, broken = 0.0, True, None
    for command in commands(script):
        if not command.words:
            return Delay(total_s, exact=False)
        argv = [expanded(word, variables) for word in command.words]
        if argv[0] == "exit":
            if command.before == ";":
                break
            if command.before == "&&":
                return Delay(total_s, exact=False)
            continue
        delay = _command_delay(_after_assignments(command.words, argv, variables), variables, depth)
        if any("$(" in word or "`" in word for word in command.words):
            exact = False
        if command.before in ("||", "|") or command.after in ("&", "|"):
            exact &= delay == Delay()
            continue
        total_s = min(LONGEST_S, total_s + delay.at_least_s)
        exact &= delay.exact
        broken = broken or delay.broken
        if argv[0] == "exec" and len(argv) > 1:
            break
    return Delay(total_s, exact, broken)


def _after_assignments(written: list[str], argv: list[str | None], variables: dict[str, str]) -> list[str | None]:
    """Drops the leading NAME=VALUE words. Where no command follows them, they set the script's variables."""
    first = int(argv[0] in ("export", "env"))
    end = next((index for index in range(first, len(argv)) if not _ASSIGNMENT.match(written[index])), len(argv))
    if end == len(argv):
        for word, value in zip(written[first:], argv[first:], strict=True):
            variables[word.partition("=")[0]] = (value or "").partition("=")[2]
    return argv[end:]

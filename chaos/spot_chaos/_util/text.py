"""Figures as words, and other people's text as nothing but text."""

import re
from datetime import UTC, datetime

NOTHING = "-"
REDACTED = "[redacted]"
LONGEST_LINE = 1000
LONGEST_PARAGRAPH = 3000
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_YEAR_9999 = 253_370_764_800


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def printable(text: str, limit: int = LONGEST_LINE) -> str:
    """One bounded line, with control and invisible characters spelled out as in `\\x1b`."""
    shown = text[:limit].replace("\t", "    ")
    if not shown.isprintable():
        shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in shown)
    return shown if len(text) <= limit and len(shown) <= limit else f"{shown[:limit]} [cut]"


def paragraph(text: str) -> str:
    """The same for a message that may have several lines."""
    lines = text[:LONGEST_PARAGRAPH].removesuffix("\n").split("\n")
    shown = "\n".join(printable(line, LONGEST_PARAGRAPH) for line in lines)
    return shown if len(text) <= LONGEST_PARAGRAPH else f"{shown} [cut]"


def defused(line: str) -> str:
    """GitHub's runner obeys a line that starts with `::` after any white space, or that holds `##[` anywhere."""
    return re.sub(r"^(\s*)::", r"\1\\::", line).replace("##[", "##\\[")


def harmless(message: str) -> str:
    """An error's whole message, which may quote a manifest or a log."""
    return "\n".join(defused(printable(line)) for line in message.split("\n"))


def seconds(value: float | None) -> str:
    if value is None:
        return NOTHING
    if 0 < abs(value) < 0.9995:
        return f"{value * 1000:.0f} ms" if abs(value) >= 0.001 else "<1 ms"
    return f"{value:.1f}".removesuffix(".0") + " s"


def offset(at: float) -> str:
    """A time on the drill's axis, whose zero is the first notice."""
    return f"{at:+z.2f} s"


def timestamp(epoch_s: float) -> str:
    """A damaged history can hold any number."""
    return datetime.fromtimestamp(min(max(epoch_s, 0), _YEAR_9999), UTC).isoformat(timespec="milliseconds")


def number(value: int | None) -> str:
    return NOTHING if value is None else f"{value:,}"

"""Printing with rich, so that no text can become markup, a terminal escape or a workflow command."""

import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table as RichTable
from rich.text import Text

from spot_chaos._util.text import defused, paragraph
from spot_chaos.report.tables import Table

LOG_WIDTH = 120
_STYLES = {
    **dict.fromkeys(["pass", "drained", "marker"], "green"),
    **dict.fromkeys(["inconclusive", "warning", "waived", "failed-fast", "unknown"], "yellow"),
    **dict.fromkeys(["fail", "error", "failure", "exited-undrained"], "red"),
    **dict.fromkeys(["bad-input", "still-failing"], "yellow"),
    "regression": "red",
    "improvement": "green",
    **dict.fromkeys(["killed-at-grace", "killed-with-node", "oom-killed"], "red"),
}


class Lines:
    """Parts to print one below the other, with no line that GitHub's runner would take for a command.

    Lines are defused as they will be printed, because wrapping can bring any word to the start of one.
    """

    def __init__(self, parts: Iterable[RenderableType]) -> None:
        self._group = Group(*parts)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self._group, options.update(width=options.max_width - 1), pad=False):
            plain = "".join(segment.text for segment in line).rstrip()
            if (safe := defused(plain)) != plain:
                yield Segment(safe)
            else:
                yield from Segment.adjust_line_length(line, Segment(plain).cell_length)
            yield Segment.line()


class _Console(Console):
    """A rich console that keeps the exit code when its reader has gone."""

    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here means that the service failed. Nobody is reading, so discard the rest."""
        self.quiet = True
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())


def style_of(word: str | None) -> str:
    return _STYLES.get(word or "", "")


def words(text: str, style: str = "") -> Text:
    return Text(defused(paragraph(text)), style, overflow="fold")


def indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)


def labelled(rows: Iterable[tuple[str, Text]], *, right: bool = False) -> RenderableType:
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True, justify="right" if right else "left")
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(words(label), text)
    return grid


def tabulated(table: Table) -> RenderableType:
    grid = RichTable(box=None, pad_edge=False, header_style="dim")
    for index, name in enumerate(table.header):
        grid.add_column(name, justify="left" if index < table.words else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*(words(cell, style_of(cell)) for cell in row))
    rest = [indented(words(f"{table.left_out} in report.html", "dim"))] if table.left_out else []
    return Group(words(table.title, "bold"), indented(grid), *rest)


def console_for(stream: IO[str]) -> Console:
    return _Console(file=stream, width=None if stream.isatty() else LOG_WIDTH)


def display(part: RenderableType) -> None:
    console_for(sys.stdout).print(part)


def say(line: str) -> None:
    """As it is, for a workflow command."""
    print(line, flush=True)


def as_text(part: RenderableType) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=LOG_WIDTH, color_system=None, force_terminal=False, force_jupyter=False).print(part)
    return buffer.getvalue().rstrip()

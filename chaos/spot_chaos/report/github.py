"""Annotations and the step summary of GitHub Actions."""

import fcntl
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from spot_chaos._util.text import defused, paragraph, printable
from spot_chaos.history.facts import Place
from spot_chaos.judge.result import Finding, Result
from spot_chaos.report.markdown import heading, markdown, table_with_remarks
from spot_chaos.report.summary import references, standing
from spot_chaos.report.tables import Table

SUMMARY_LIMIT = 1024 * 1024  # GitHub drops a larger summary whole
ROOM_FOR_HEADINGS = 128 * 1024
MOST_ROWS = 500
MOST_ANNOTATIONS = 10  # of each level, in one step
LONGEST_PART = 1300  # a message has three, and GitHub cuts it at 4096 characters


Write = Callable[[str], object]  # must put its text on a line of its own, as `print` does


def announce(result: Result, write: Write, *, blocking: bool = True) -> None:
    """Like the two below, this does nothing outside GitHub Actions."""
    if _in_github():
        for finding in result.findings[:MOST_ANNOTATIONS]:
            write(_annotation(result, finding, blocking=blocking))
        _add_to_summary(markdown(result), heading(result), write)


def announce_table(table: Table, write: Write, remarks: Sequence[str] = ()) -> None:
    if _in_github():
        whole = table_with_remarks(table.first(MOST_ROWS), remarks[:MOST_ROWS])
        _add_to_summary(whole, table_with_remarks(table.first(10), []), write)


def annotate(title: str, message: str, write: Write, *, blocking: bool) -> None:
    if _in_github():
        write(_command("error" if blocking else "warning", {"title": title}, paragraph(message)))


def _in_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _annotation(result: Result, finding: Finding, *, blocking: bool) -> str:
    is_cause = finding is result.findings[0] and result.verdict == "inconclusive"
    blocks = blocking and result.exit_code != 0 and (is_cause or standing(finding) == "error")
    properties = {"title": f"{result.scenario.name}: {finding.kind}", **_location(finding.place)}
    parts = [finding.summary, f"Fix: {finding.fix}", references(finding)]
    message = "\n".join(paragraph(part)[:LONGEST_PART] for part in parts)
    return _command("error" if blocks else "warning", properties, message)


def _location(place: Place | None) -> dict[str, str]:
    """Only a file of the repository can be annotated."""
    if place is None:
        return {}
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if not os.path.isfile(place.file) or not (file := Path(place.file).resolve()).is_relative_to(workspace):  # noqa: PTH113
        return {}
    return {"file": file.relative_to(workspace).as_posix(), "line": str(place.line)}


def _command(name: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(
        f"{key}={_escaped(printable(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {pairs}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return defused(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _add_to_summary(whole: str, brief: str, write: Write) -> None:
    """Once the summary is nearly full, only the brief form is added."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    choices = [(whole.encode(), SUMMARY_LIMIT - ROOM_FOR_HEADINGS), (brief.encode(), SUMMARY_LIMIT)]
    try:
        with Path(path).open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # pytest-xdist's workers share the file
            used = file.seek(0, os.SEEK_END)
            file.write(next((text for text, limit in choices if used + len(text) <= limit), b""))
    except OSError as error:
        write(_command("warning", {"title": "spot-chaos"}, f"cannot write the step summary: {error}"))

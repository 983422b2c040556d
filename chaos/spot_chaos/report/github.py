"""Annotations and the step summary of GitHub Actions."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path

from spot_chaos._util.text import defused, paragraph, printable
from spot_chaos.history.facts import Place
from spot_chaos.judge.result import Finding, Result
from spot_chaos.report.markdown import heading, markdown
from spot_chaos.report.summary import references, standing

SUMMARY_LIMIT = 1024 * 1024  # GitHub drops a larger summary whole
ROOM_FOR_HEADINGS = 128 * 1024
MOST_ANNOTATIONS = 10  # of each level, in one step
LONGEST_PART = 1300  # a message has three, and GitHub cuts it at 4096 characters


def announce(result: Result, write: Callable[[str], object]) -> None:
    """Does nothing outside GitHub Actions. `write` must put its text on a line of its own, as `print` does."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    for finding in result.findings[:MOST_ANNOTATIONS]:
        write(_annotation(result, finding))
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            _add_to_summary(Path(path), result)
        except OSError as error:
            write(_command("warning", {"title": "spot-chaos"}, f"cannot write the step summary: {error}"))


def _annotation(result: Result, finding: Finding) -> str:
    is_cause = finding is result.findings[0] and result.verdict == "inconclusive"
    blocks = result.exit_code != 0 and (is_cause or standing(finding) == "error")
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


def _add_to_summary(path: Path, result: Result) -> None:
    """Once the summary is nearly full, each further drill adds only its heading."""
    choices = [
        (markdown(result).encode(), SUMMARY_LIMIT - ROOM_FOR_HEADINGS),
        (heading(result).encode(), SUMMARY_LIMIT),
    ]
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # pytest-xdist's workers share the file
        used = file.seek(0, os.SEEK_END)
        file.write(next((text for text, limit in choices if used + len(text) <= limit), b""))

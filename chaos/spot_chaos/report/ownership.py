"""Telling our files from other people's. Each starts with a signature, which survives a crash, a copy or an upload."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from spot_chaos._util.errors import BadInput

GENERATOR = "pytest-spot-chaos"
HISTORY = "history.jsonl"
LOGS = "logs"
XML_START = f'<?xml version="1.0" encoding="utf-8"?>\n<!-- {GENERATOR} -->\n'
HTML_START = f"<!doctype html>\n<!-- {GENERATOR} -->\n"
JSON_START = f'{{\n  "generator": "{GENERATOR}"'
REPORTS = {"report.json": JSON_START, "report.html": HTML_START, "junit.xml": XML_START}
INDEX_JSON = "index.json"
INDEX_FILES = (INDEX_JSON, "index.html", "junit.xml")  # in the order in which they are written
_SIGNATURES = {HISTORY: '{"e":"header","t":', INDEX_JSON: JSON_START, "index.html": HTML_START, **REPORTS}


def log_signature(name: str) -> str:
    """It names the file, so that a copy which someone keeps under another name is theirs."""
    return f"# {GENERATOR}: {name}\n"


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    signature = _SIGNATURES.get(path.name) or log_signature(path.name)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(signature)) == signature


def refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    refuse([path for name in names if os.path.lexists(path := folder / name) and not is_ours(path)])


def refuse(foreign: Sequence[Path]) -> None:
    if foreign:
        paths = ", ".join(map(str, foreign))
        raise BadInput(f"will not replace what spot-chaos did not write: {paths}. Move it, or name another folder.")


def write_new(path: Path, content: bytes) -> None:
    """All or nothing: half a report could be misread, and might lack its signature."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise

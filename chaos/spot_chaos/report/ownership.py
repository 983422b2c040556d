"""Telling our files from other people's. Each starts with a signature, which survives a crash, a copy or an upload."""

from pathlib import Path

GENERATOR = "pytest-spot-chaos"
HISTORY = "history.jsonl"
LOGS = "logs"
XML_START = f'<?xml version="1.0" encoding="utf-8"?>\n<!-- {GENERATOR} -->\n'
HTML_START = f"<!doctype html>\n<!-- {GENERATOR} -->\n"
REPORTS = {"report.json": f'{{\n  "generator": "{GENERATOR}"', "report.html": HTML_START, "junit.xml": XML_START}
_SIGNATURES = {HISTORY: '{"e":"header","t":', **REPORTS}


def log_signature(name: str) -> str:
    """It names the file, so that a copy which someone keeps under another name is theirs."""
    return f"# {GENERATOR}: {name}\n"


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    signature = _SIGNATURES.get(path.name) or log_signature(path.name)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(signature)) == signature


def write_new(path: Path, content: bytes) -> None:
    """All or nothing: half a report could be misread, and might lack its signature."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise

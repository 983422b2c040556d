"""The index of several drills: `index.html`, `index.json` and one `junit.xml`."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import msgspec

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.text import paragraph
from spot_chaos.report import data, page
from spot_chaos.report.index_entry import IndexEntry, labelled_worst_first, tally, title
from spot_chaos.report.index_record import IndexRecord, IndexRow
from spot_chaos.report.ownership import HTML_START, INDEX_FILES, INDEX_JSON, refuse_foreign, write_new
from spot_chaos.report.summary import least_margin


def write_index(out: Path, entries: Sequence[IndexEntry]) -> Path:
    """Replaces an earlier index, and nothing that is someone else's. Gives the path of the page."""
    rows = labelled_worst_first(entries)
    record = IndexRecord(drills=[_row(out, entry) for _, entry in rows])
    contents = {
        INDEX_JSON: msgspec.json.format(msgspec.json.encode(record)) + b"\n",
        "index.html": _html(out, entries),
        "junit.xml": data.junit_suite([_test_case(label, entry) for label, entry in rows]),
    }
    try:
        refuse_foreign(out, INDEX_FILES)
        out.mkdir(parents=True, exist_ok=True)
        for name in reversed(INDEX_FILES):
            (out / name).unlink(missing_ok=True)
        for name in INDEX_FILES:
            write_new(out / name, contents[name])
    except OSError as error:
        raise Inconclusive(
            f"cannot write the index: {error}. Mend that, then run `spot-chaos report` on {out}."
        ) from None
    return out / "index.html"


def _relative(out: Path, entry: IndexEntry) -> str | None:
    return os.path.relpath(entry.folder, out) if entry.folder else None


def _row(out: Path, entry: IndexEntry) -> IndexRow:
    row = IndexRow(
        name=entry.name,
        verdict=entry.verdict,
        folder=_relative(out, entry),
        cause=entry.cause,
        message=entry.message and paragraph(entry.message),
        clouds=entry.clouds,
    )
    if result := entry.evidence:
        row.lost, row.margin_s, row.not_checked = result.requests.lost, least_margin(result), list(result.not_checked)
        row.outage_s, row.recovery_s = result.outage_s, result.recovery_s
    return row


def _test_case(label: str, entry: IndexEntry) -> data.JUnitCase:
    if entry.result:
        return data.junit_case(entry.result)._replace(name=label)
    text = paragraph(entry.message or "")
    problem = "skipped" if entry.verdict == "skipped" else "error"
    return data.JUnitCase(label, problem, message=f"{entry.verdict}: {text}", text=text)


def _html(out: Path, entries: Sequence[IndexEntry]) -> bytes:
    def link(entry: IndexEntry) -> str | None:
        folder = _relative(out, entry)
        return f"./{quote(folder)}/report.html" if folder and entry.result else None

    rows = [(label, link(entry), entry) for label, entry in labelled_worst_first(entries)]
    html = page.template("index.html").render(title=title(entries), tally=tally(entries), rows=rows)
    return (HTML_START + html).encode()

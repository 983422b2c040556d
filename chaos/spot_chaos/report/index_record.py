"""`index.json`, and removing an index that is out of date."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import read_text
from spot_chaos.report.ownership import GENERATOR, INDEX_FILES, INDEX_JSON, is_ours

INDEX_VERSION = 1


class IndexRow(msgspec.Struct, kw_only=True):
    """One drill in `index.json`. `folder` is relative to that file."""

    name: str
    verdict: str
    folder: str | None
    cause: str | None = None
    message: str | None = None
    lost: int | None = None
    outage_s: float | None = None
    recovery_s: float | None = None
    margin_s: float | None = None
    clouds: list[str] = []
    not_checked: list[str] = []


class IndexRecord(msgspec.Struct, kw_only=True):
    """The whole of `index.json`."""

    generator: str = GENERATOR
    version: int = INDEX_VERSION
    drills: list[IndexRow]


def read_index(folder: Path) -> list[IndexRow] | None:
    """None if the folder has no index of ours. The page vouches for a record that was reformatted."""
    path = folder / INDEX_JSON
    if not (is_ours(path) or is_ours(folder / "index.html")):
        return None
    try:
        return msgspec.json.decode(read_text(path), type=IndexRecord).drills
    except msgspec.DecodeError as error:
        raise BadInput(f"{path} is damaged: {error}. Remove it, and run `spot-chaos report` on its folder.") from None


def remove_index(folder: Path) -> None:
    """Ours only. A `junit.xml` with no index beside it is a single drill's."""
    ours = [path for name in INDEX_FILES if is_ours(path := folder / name)]
    if any(path.stem == "index" for path in ours):
        for path in reversed(ours):
            path.unlink(missing_ok=True)


def remove_indexes_of(folder: Path) -> None:
    """The folder's own index, and each one above it that lists it: a new drill here makes them wrong."""
    remove_index(folder)
    here = folder.resolve()
    for parent in here.parents:
        with suppress(OSError, BadInput):
            if os.path.relpath(here, parent) in (row.folder for row in read_index(parent) or []):
                remove_index(parent)

"""The text of a user's file, within a limit of size."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import BinaryIO

from spot_chaos._util.errors import BadInput

STANDARD_INPUT = Path("-")
MOST_BYTES = 32 * 2**20


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    return decode(read_bytes(path, most_bytes), name_of(path), most_bytes)


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_bytes(path: Path, most_bytes: int = MOST_BYTES) -> bytes:
    """Up to one byte more than the limit."""
    try:
        if path == STANDARD_INPUT:
            return _read_once(sys.stdin.buffer)
        with path.open("rb") as file:
            return file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {name_of(path)}: {getattr(error, 'strerror', None) or error}") from None


@cache
def _read_once(stream: BinaryIO) -> bytes:
    return stream.read(MOST_BYTES + 1)


def decode(data: bytes, origin: str, most_bytes: int = MOST_BYTES) -> str:
    if len(data) > most_bytes:
        raise BadInput(f"{origin} is larger than the limit of {most_bytes >> 20} MiB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{origin}:{line}: not UTF-8 text: save it as UTF-8") from None

"""Reading a history, as a stream."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from spot_chaos._util.errors import BadInput
from spot_chaos.history.events import FORMAT_VERSION, AnyEvent, Event, Header

MAX_LINE_MIB = 16
_MAX_LINE = MAX_LINE_MIB << 20
_BLOCK = 1 << 18
_DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Versioned(msgspec.Struct):
    """All that the header of every version has in common."""

    e: str
    version: int


def read_history(path: Path) -> Iterator[Event]:
    """The header, then each event that can be read. A damaged line is left out, and so shows as a gap in its source."""
    decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(AnyEvent)
    try:
        with path.open("rb") as file:
            yield _header(file, path)
            while block := file.read(_BLOCK):
                block += _rest_of_line(file, path, begun=len(block) - block.rfind(b"\n") - 1)
                yield from _decode(decoder, block)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _header(file: IO[bytes], path: Path) -> Header:
    line = _rest_of_line(file, path).removeprefix(codecs.BOM_UTF8)
    while line.isspace() and file.tell() < _BLOCK:
        line = _rest_of_line(file, path)
    with suppress(*_DAMAGE):
        first = msgspec.json.decode(line, type=_Versioned)
        if first.e == "header" and first.version > FORMAT_VERSION:
            raise BadInput(
                f"{path} has format version {first.version}, and this spot-chaos reads up to {FORMAT_VERSION}: "
                "upgrade pytest-spot-chaos"
            )
        try:
            return msgspec.json.decode(line, type=Header)
        except msgspec.ValidationError as error:
            if "$.scenario" in str(error):
                raise BadInput(f"{path}: the scenario in the history's header cannot be read: {error}") from None
    raise BadInput(f"{path} is not a history: its first line must be the header that a drill wrote, as JSON in UTF-8")


def _rest_of_line(file: IO[bytes], path: Path, begun: int = 0) -> bytes:
    rest = file.readline(_MAX_LINE + 1 - begun)
    if begun + len(rest) > _MAX_LINE:
        raise BadInput(f"{path} is not a history: it has a line of more than {MAX_LINE_MIB} MiB")
    return rest


def _decode(decoder: msgspec.json.Decoder[Event], block: bytes) -> list[Event]:
    with suppress(*_DAMAGE):
        return decoder.decode_lines(block)
    events = []
    for line in block.splitlines():
        with suppress(*_DAMAGE):
            events.append(decoder.decode(line))
    return events

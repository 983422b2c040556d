"""YAML or JSON text as plain values, with the line of every key.

libyaml only parses here. Its composer recurses in C and would crash on deep nesting, so values are built from its
events. No message quotes a value, since any of them may be a Secret's.
"""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.json_text import pieces_of
from spot_chaos.manifests.scalars import as_key, typed

DEEPEST = 200
MOST_OBJECTS = 5_000
MOST_ALIAS_BYTES = 4 * 2**20
VALUE_BYTES = 16  # what each aliased value counts for, on top of its text

Key = str | int

_STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD_TAG + name for name in ("int", "float", "bool", "null")}
_HINTS = {
    r"\{\{": "It looks like a template: give its chart's folder, or render it first.",
    r"\xa0": "There is a no-break space near it: use a plain one.",
    r"^```": "Remove the Markdown fence.",
    r"^ *\t": "YAML is indented with spaces, not tabs.",
}


class KeyLines(NamedTuple):
    """Where a value's key stands, and the same for each value inside it."""

    line: int
    inside: dict[Key, KeyLines]

    def along(self, keys: tuple[Key, ...]) -> list[int]:
        """This line, then that of each of the keys, as far as they exist."""
        found = [self]
        for key in keys:
            if key not in found[-1].inside:
                break
            found.append(found[-1].inside[key])
        return [lines.line for lines in found]


class Document(NamedTuple):
    value: Any
    lines: KeyLines


@dataclass(slots=True)
class _OpenCollection:
    value: Any
    lines: KeyLines
    anchor: str | None = None
    size: int = VALUE_BYTES
    height: int = 0
    merges: bool = False
    open_key: _OpenCollection | None = None
    written_keys: set[str] = field(default_factory=set)


def parse(text: str, origin: str, *, last_key_wins: bool = False) -> list[Document]:
    """The documents that are not empty."""
    builder = _Builder(last_key_wins)
    for lines_before, piece in pieces_of(text):
        try:
            for event in yaml.parse(piece, Loader=yaml.CBaseLoader):
                builder.take(event, lines_before + _line(event.start_mark))
        except yaml.MarkedYAMLError as error:
            line = lines_before + _line(error.problem_mark)
            problem = f"not valid YAML or JSON: {error.problem} {error.context or ''}".rstrip()
            raise BadInput(f"{origin}:{line}: {problem}{_hint(text, line)}") from None
        except yaml.YAMLError:
            raise BadInput(f"{origin}: not valid YAML or JSON: it holds control characters") from None
        except ValueError as error:
            raise BadInput(f"{origin}:{builder.line}: {error}{_hint(text, builder.line)}") from None
    return builder.documents


def _line(mark: Any) -> int:
    return int(mark.line) + 1


def _hint(text: str, line: int) -> str:
    near = "\n".join(text.split("\n", line)[max(0, line - 2) : line])
    return next((f"\n{hint}" for sign, hint in _HINTS.items() if re.search(sign, near, re.M)), "")


class _Builder:
    def __init__(self, last_key_wins: bool) -> None:
        self.documents: list[Document] = []
        self.line = 1
        self._last_key_wins = last_key_wins
        self._open: list[_OpenCollection] = []
        self._anchors: dict[str, _OpenCollection] = {}
        self._alias_bytes = 0
        self._objects = 0

    def take(self, event: yaml.Event, line: int) -> None:
        self.line = line
        if isinstance(event, yaml.ScalarEvent):
            merges = event.value == "<<" and not event.style
            size = VALUE_BYTES + len(event.value)
            self._finish(_OpenCollection(_scalar(event), KeyLines(line, {}), event.anchor, size, merges=merges))
        elif isinstance(event, yaml.CollectionStartEvent):
            self._check_depth(1)
            empty: object = {} if isinstance(event, yaml.MappingStartEvent) else []
            self._open.append(_OpenCollection(empty, KeyLines(line, {}), event.anchor, height=1))
        elif isinstance(event, yaml.CollectionEndEvent):
            self._count(self._open[-1])
            self._finish(self._open.pop())
        elif isinstance(event, yaml.AliasEvent):
            self._finish(self._copy(str(event.anchor)))
        elif isinstance(event, yaml.DocumentEndEvent):
            self._anchors.clear()

    def _check_depth(self, more: int) -> None:
        if len(self._open) + more > DEEPEST:
            raise ValueError(f"nested deeper than the limit of {DEEPEST} levels")

    def _count(self, node: _OpenCollection) -> None:
        """While parsing, so that a file far past the limit is not read to its end."""
        self._objects += {"apiVersion", "kind", "metadata"} <= node.written_keys
        if self._objects > MOST_OBJECTS:
            raise ValueError(f"more than the limit of {MOST_OBJECTS:,} objects")

    def _copy(self, anchor: str) -> _OpenCollection:
        if (node := self._anchors.get(anchor)) is None:
            raise ValueError("an alias names no earlier anchor of its document; a text that starts with * needs quotes")
        self._check_depth(node.height)
        self._alias_bytes += node.size
        if self._alias_bytes > MOST_ALIAS_BYTES:
            raise ValueError(f"aliases expand past the limit of {MOST_ALIAS_BYTES >> 20} MiB")
        return _OpenCollection(
            _copied(node.value), KeyLines(self.line, node.lines.inside), size=node.size, height=node.height
        )

    def _finish(self, node: _OpenCollection) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if node.value is not None:
                self.documents.append(Document(node.value, node.lines))
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, list):
            parent.lines.inside[len(parent.value)] = node.lines
            parent.value.append(node.value)
        elif parent.open_key is None:
            parent.open_key = node
        else:
            key, parent.open_key = parent.open_key, None
            self.line = key.lines.line
            if key.merges:
                _merge(parent, node)
            else:
                self._set(parent, key, node)

    def _set(self, mapping: _OpenCollection, key: _OpenCollection, node: _OpenCollection) -> None:
        if key.height:
            raise ValueError("a key is a list or a mapping")
        name = as_key(key.value)
        if name in mapping.written_keys and mapping.value[name] != node.value and not self._last_key_wins:
            hint = "; is a `---` missing between two objects?" if len(self._open) == 1 else ""
            raise ValueError(f"{name!r} has another value on line {mapping.lines.inside[name].line}{hint}")
        mapping.written_keys.add(name)
        mapping.value[name] = node.value
        mapping.lines.inside[name] = KeyLines(key.lines.line, node.lines.inside)


def _scalar(event: yaml.ScalarEvent) -> object:
    if event.tag == _STANDARD_TAG + "binary":
        return base64.b64decode(event.value).decode(errors="replace")
    if event.tag in _TYPED_TAGS or not (event.tag or event.style):
        return typed(event.value)
    return event.value


def _merge(mapping: _OpenCollection, merged: _OpenCollection) -> None:
    """Kubernetes lets a merge override the keys above it, though the YAML standard does not."""
    for value, lines in reversed(list(_each(merged))):
        if not isinstance(value, dict):
            raise ValueError("`<<` takes a mapping, or a list of them")
        mapping.value.update(value)
        mapping.lines.inside.update(lines.inside)


def _each(node: _OpenCollection) -> Iterator[Document]:
    if isinstance(node.value, list):
        yield from map(Document, node.value, node.lines.inside.values(), strict=False)
    else:
        yield Document(node.value, node.lines)


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(inner) for key, inner in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value

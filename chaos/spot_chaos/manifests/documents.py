"""YAML or JSON text as plain values, with the line of every key.

libyaml only parses here. Its composer recurses in C and would crash on deep nesting, so values are built from its
events. No message quotes a value, since any of them may be a Secret's.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
lazy import base64

import yaml

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.scalars import as_key, typed
lazy from spot_chaos.manifests.json_text import pieces_of

DEEPEST = 200
MOST_OBJECTS = 5_000
MOST_COLLECTIONS = 2_000_000  # each takes some 400 bytes of memory, and may take 2 of text
MOST_ALIAS_BYTES = 4 * 2**20
VALUE_BYTES = 16  # what each aliased value counts for, on top of its text

Key = str | int

_MOST_WARNINGS = 20
_OBJECT_KEYS = {"apiVersion", "kind", "metadata"}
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
    inside: Any = None  # a list or a mapping, like the value, of KeyLines; of bare lines for scalars, to save memory

    def of(self, key: Key) -> KeyLines | None:
        if isinstance(self.inside, dict):
            found = self.inside.get(key)
        else:
            found = self.inside[key] if isinstance(key, int) and key < len(self.inside or ()) else None
        return KeyLines(found) if isinstance(found, int) else found

    def along(self, keys: tuple[Key, ...]) -> list[int]:
        """This line, then that of each of the keys, as far as they exist."""
        found = [self]
        for key in keys:
            if (inner := found[-1].of(key)) is None:
                break
            found.append(inner)
        return [lines.line for lines in found]


class Document(NamedTuple):
    """A value, and the lines that it was written on."""

    value: Any
    lines: KeyLines

    def inner(self, key: Key) -> Document:
        return Document(self.value[key], self.lines.of(key) or KeyLines(self.lines.line))

    def each(self) -> Iterator[Document]:
        """The items of a list. Any other value is its own one item."""
        return map(self.inner, range(len(self.value))) if isinstance(self.value, list) else iter([self])


@dataclass(slots=True)
class _ParsedValue:
    """A value while it is being built, with what the limits and the merges need to know of it."""

    value: Any
    line: int
    inside: Any = None  # as in KeyLines
    anchor: str | None = None
    size: int = VALUE_BYTES
    height: int = 0
    merges: bool = False
    open_key: _ParsedValue | None = None
    merged_keys: set[str] | None = None

    def lines_at(self, line: int) -> KeyLines | int:
        return KeyLines(line, self.inside) if self.inside else line


def parse(text: str, origin: str, warn: Callable[[int, str], object] = lambda line, text: None) -> list[Document]:
    """The documents that are not empty. As in kubectl, the last of a repeated key wins; `warn` is told of it."""
    builder = _DocumentBuilder(warn)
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


class _DocumentBuilder:
    """Builds documents from a parser's events, within the limits."""

    def __init__(self, warn: Callable[[int, str], object]) -> None:
        self.documents: list[Document] = []
        self.line = 1
        self._warn = warn
        self._open: list[_ParsedValue] = []
        self._anchors: dict[str, _ParsedValue] = {}
        self._alias_bytes = self._objects = self._collections = self._repeats = 0

    def take(self, event: yaml.Event, line: int) -> None:
        self.line = line
        if isinstance(event, yaml.ScalarEvent):
            merges = event.value == "<<" and not event.style
            size = VALUE_BYTES + len(event.value)
            self._finish(_ParsedValue(_scalar(event), line, None, event.anchor, size, merges=merges))
        elif isinstance(event, yaml.CollectionStartEvent):
            self._check_depth(1)
            empty = dict if isinstance(event, yaml.MappingStartEvent) else list
            self._open.append(_ParsedValue(empty(), line, empty(), event.anchor, height=1))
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

    def _count(self, node: _ParsedValue) -> None:
        """While parsing, so that a file far past the limit is not read to its end."""
        self._collections += 1
        if self._collections > MOST_COLLECTIONS:
            raise ValueError(f"more than the limit of {MOST_COLLECTIONS:,} lists and mappings")
        self._objects += isinstance(node.value, dict) and node.value.keys() >= _OBJECT_KEYS
        if self._objects > MOST_OBJECTS:
            raise ValueError(f"more than the limit of {MOST_OBJECTS:,} objects")

    def _copy(self, anchor: str) -> _ParsedValue:
        if (node := self._anchors.get(anchor)) is None:
            raise ValueError("an alias names no earlier anchor of its document; a text that starts with * needs quotes")
        self._check_depth(node.height)
        self._alias_bytes += node.size
        if self._alias_bytes > MOST_ALIAS_BYTES:
            raise ValueError(f"aliases expand past the limit of {MOST_ALIAS_BYTES >> 20} MiB")
        return _ParsedValue(_copied(node.value), self.line, node.inside, size=node.size, height=node.height)

    def _finish(self, node: _ParsedValue) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if node.value is not None:
                self.documents.append(Document(node.value, KeyLines(node.line, node.inside)))
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, list):
            parent.inside.append(node.lines_at(node.line))
            parent.value.append(node.value)
        elif parent.open_key is None:
            parent.open_key = node
        else:
            key, parent.open_key = parent.open_key, None
            self.line = key.line
            if key.merges:
                _merge(parent, node)
            else:
                self._set(parent, key, node)

    def _set(self, mapping: _ParsedValue, key: _ParsedValue, node: _ParsedValue) -> None:
        if key.height:
            raise ValueError("a key is a list or a mapping")
        name = as_key(key.value)
        if mapping.merged_keys and name in mapping.merged_keys:
            mapping.merged_keys.remove(name)
        elif name in mapping.value and mapping.value[name] != node.value and self._repeats < _MOST_WARNINGS:
            self._repeats += 1
            hint = "; is a `---` missing between two objects?" if len(self._open) == 1 else ""
            self._warn(key.line, f"{name!r} is given twice, and as in kubectl only this last one counts{hint}")
        mapping.value[name] = node.value
        mapping.inside[name] = node.lines_at(key.line)


def _scalar(event: yaml.ScalarEvent) -> object:
    if event.tag == _STANDARD_TAG + "binary":
        return base64.b64decode(event.value).decode(errors="replace")
    if event.tag in _TYPED_TAGS or not (event.tag or event.style):
        return typed(event.value)
    return event.value


def _merge(mapping: _ParsedValue, merged: _ParsedValue) -> None:
    """Kubernetes lets a merge override the keys above it, though the YAML standard does not."""
    for value, lines in reversed(list(Document(merged.value, KeyLines(merged.line, merged.inside)).each())):
        if not isinstance(value, dict):
            raise ValueError("`<<` takes a mapping, or a list of them")
        mapping.value.update(value)
        mapping.inside.update(lines.inside or {})
        mapping.merged_keys = mapping.merged_keys or set()
        mapping.merged_keys.update(value)


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(inner) for key, inner in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value

"""Objects from plain YAML or JSON."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT, decode, name_of, read_bytes, read_text
from spot_chaos.history.facts import Place
from spot_chaos.manifests.documents import Document, Key, KeyLines, parse
from spot_chaos.manifests.objects import Manifest, dig

_TELLTALE_KEYS = {"apiversion", "kind", "metadata"}
_TELLTALE_TEXT = re.compile(rb"""\b(apiversion|kind|metadata)["']? *:""")

# Files that look like objects, but configure a tool.
_TOOL_GROUPS = ("kustomize.config.k8s.io", "kind.x-k8s.io", "skaffold", "backstage.io", "eksctl.io", "k3d.io")


def read_file(path: Path) -> list[Manifest]:
    return _objects_of(parse(read_text(path), name_of(path)), path)


def read_file_if_manifest(path: Path) -> list[Manifest]:
    """For a file that was only found in a folder, and may be anything."""
    data = read_bytes(path)
    if len(set(_TELLTALE_TEXT.findall(data.replace(b"\0", b"").lower()))) < 2:
        return []
    documents = parse(decode(data, str(path)), str(path))
    return _objects_of(documents, path) if any(_is_object(one.value) for one in flattened(documents)) else []


def flattened(documents: list[Document]) -> Iterator[Document]:
    """The documents, with each list of objects replaced by its items."""
    for value, lines in documents:
        if isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
            for item in flattened([Document(value["items"] or [], lines.inside["items"])]):
                if isinstance(item.value, dict) and value["kind"] != "List":
                    item.value.setdefault("kind", value["kind"].removesuffix("List"))
                    item.value.setdefault("apiVersion", value.get("apiVersion"))
                yield item
        elif isinstance(value, list):
            yield from flattened(list(map(Document, value, lines.inside.values(), strict=False)))
        elif value != {}:
            yield Document(value, lines)


def as_body(value: Any, where: str) -> dict[str, Any]:
    if not _is_object(value):
        raise BadInput(f"{where}: not a Kubernetes object, which has apiVersion, kind and metadata")
    return dict(value)


def _objects_of(documents: list[Document], path: Path) -> list[Manifest]:
    name = name_of(path)
    return [
        Manifest(as_body(value, f"{name}:{lines.line}"), partial(_locate, path, lines), f"{name}:{lines.line}")
        for value, lines in flattened(documents)
        if not _configures_a_tool(value)
    ]


def _locate(path: Path, lines: KeyLines, keys: tuple[Key, ...]) -> Place | None:
    return None if path == STANDARD_INPUT else Place(str(path), lines.along(keys)[-1])


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and len(_TELLTALE_KEYS & {key.lower() for key in value}) >= 2


def _configures_a_tool(value: Any) -> bool:
    return (
        str(dig(value, "apiVersion")).partition("/")[0] in _TOOL_GROUPS
        or (dig(value, "apiVersion"), dig(value, "kind")) == ("v1", "Config")
        or dig(value, "metadata", "annotations", "config.kubernetes.io/local-config") == "true"
    )

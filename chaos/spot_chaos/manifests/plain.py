"""Objects from plain YAML or JSON."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT, decode, name_of, read_bytes, read_text
from spot_chaos.history.facts import Place
from spot_chaos.manifests.built_in import is_built_in_group, newest_versions
from spot_chaos.manifests.documents import Document, Key, KeyLines, parse
from spot_chaos.manifests.objects import KNOWN_KINDS, Manifest, dig

_TELLTALE_KEYS = {"apiversion", "kind", "metadata"}
_TELLTALE_TEXTS = [re.compile(key.encode() + rb"""["']? *:""") for key in _TELLTALE_KEYS]
# In a file that cannot be parsed: at the start of a line, or as in JSON.
_KIND_IN_TEXT = re.compile(rb"""(?:^[ \t-]*+["']?|["{,] ?)[kK]ind["']? *+:[^\n\w{$]{0,9}[A-Za-z{$]""", re.M)

# Files that look like objects, but configure a tool.
_TOOL_GROUPS = ("kustomize.config.k8s.io", "kind.x-k8s.io", "skaffold", "backstage.io", "eksctl.io", "k3d.io")


def read_file(path: Path, warnings: list[str]) -> list[Manifest]:
    name = name_of(path)
    documents = parse(read_text(path), name, lambda line, text: warnings.append(f"{name}:{line}: {text}"))
    return _objects_of(documents, path)


def read_file_if_manifest(path: Path, warnings: list[str]) -> list[Manifest]:
    """For a file that was only found in a folder, and may be anything."""
    data = read_bytes(path)
    narrow = data.replace(b"\0", b"").lower()  # UTF-16 too
    if sum(bool(telltale.search(narrow)) for telltale in _TELLTALE_TEXTS) < 2:
        return []
    noticed: list[str] = []
    try:
        documents = parse(
            decode(data, str(path)), str(path), lambda line, text: noticed.append(f"{path}:{line}: {text}")
        )
    except BadInput:
        if _KIND_IN_TEXT.search(narrow) and (b"apiversion" in narrow or b"containers" in narrow):
            raise
        return []
    if not any(_is_for_a_cluster(one.value) for one in flattened(documents)):
        return []
    warnings += noticed
    return _objects_of(documents, path)


def flattened(documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, with each list of objects replaced by its items."""
    for document in documents:
        value = document.value
        if isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
            for item in flattened([document.inner("items")] if value["items"] else []):
                if isinstance(item.value, dict) and value["kind"] != "List":
                    item.value.setdefault("kind", value["kind"].removesuffix("List"))
                    item.value.setdefault("apiVersion", value.get("apiVersion"))
                yield item
        elif isinstance(value, list):
            yield from flattened(document.each())
        elif value != {}:
            yield document


def as_body(value: Any, where: str) -> dict[str, Any]:
    if not _is_object(value):
        raise BadInput(f"{where}: not a Kubernetes object, which has apiVersion, kind and metadata")
    return dict(value)


def _objects_of(documents: list[Document], path: Path) -> list[Manifest]:
    name = name_of(path)
    return [
        Manifest(as_body(value, f"{name}:{lines.line}"), partial(_locate, path, lines), f"{name}:{lines.line}")
        for value, lines in flattened(documents)
        if not _is_object(value) or _is_for_a_cluster(value)
    ]


def _locate(path: Path, lines: KeyLines, keys: tuple[Key, ...]) -> Place | None:
    return None if path == STANDARD_INPUT else Place(str(path), lines.along(keys)[-1])


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and len(_TELLTALE_KEYS & {key.lower() for key in value}) >= 2


def _is_for_a_cluster(value: Any) -> bool:
    """Many programs' settings have a `kind` too. An object that lacks one of its three keys is told by the rest."""
    if not _is_object(value) or _configures_a_tool(value):
        return False
    head = {key.lower(): inner for key, inner in value.items()}
    if head.keys() >= _TELLTALE_KEYS:
        return True
    if "kind" not in head:
        return "spec" in head or "data" in head
    kind, group = str(head["kind"]), str(head.get("apiversion", "")).rpartition("/")[0]
    if is_built_in_group(group) and kind in newest_versions():
        return True
    return kind in KNOWN_KINDS or bool(dig(value, "spec", "template", "spec", "containers"))


def _configures_a_tool(value: Any) -> bool:
    return (
        str(dig(value, "apiVersion")).partition("/")[0] in _TOOL_GROUPS
        or (dig(value, "apiVersion"), dig(value, "kind")) == ("v1", "Config")
        or dig(value, "metadata", "annotations", "config.kubernetes.io/local-config") == "true"
    )

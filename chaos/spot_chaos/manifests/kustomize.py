"""Objects from a kustomization, traced back to the files that it is made of."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
lazy import shutil

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import read_text
from spot_chaos.history.facts import Place
from spot_chaos.manifests.documents import Document, Key, KeyLines, parse
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.plain import as_body, flattened
lazy from spot_chaos.manifests.rendering import render

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Part(NamedTuple):
    """A local file or folder that a kustomization uses, and what is added to the names in it."""

    path: Path
    is_patch: bool
    prefix: str
    suffix: str
    inline: str | None = None  # a patch within a kustomization, after as many empty lines as precede it there


def is_kustomization(path: Path) -> bool:
    """Flux has a Kustomization too, an object for the cluster, which is often saved under the same name."""
    if not any((path / name).is_file() for name in FILE_NAMES):
        return False
    return not str(dig(_settings(_settings_file(path)).value, "apiVersion")).startswith("kustomize.toolkit.fluxcd.io/")


class Kustomization:
    """A folder that Kustomize renders."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self) -> list[Manifest]:
        origin = f"the rendered kustomization {self.folder}"
        if not (shutil.which("kustomize") or shutil.which("kubectl")):
            raise BadInput(f"{self.folder} is a kustomization: install kustomize or kubectl")
        program = ("kustomize", "build") if shutil.which("kustomize") else ("kubectl", "kustomize")
        text = render(*program, self.folder.absolute(), origin=origin)
        bodies = [as_body(value, origin) for value, _ in flattened(parse(text, origin))]
        # The places stand on a copy, since callers alter a manifest's body.
        return [Manifest(body, partial(self._locate, deepcopy(body)), origin) for body in bodies]

    @property
    def is_component(self) -> bool:
        return bool(dig(_settings(_settings_file(self.folder)).value, "kind") == "Component")

    @cached_property
    def parts(self) -> list[Part]:
        """In the order in which they apply."""
        return list(_parts(self.folder, "", "", seen={self.folder.resolve()}))

    @property
    def files(self) -> list[Path]:
        """Those that it is made of here, with the settings of each kustomization among them."""
        paths = [self.folder, *(part.path for part in self.parts)]
        return [_settings_file(path) if is_kustomization(path) else path for path in paths]

    @cached_property
    def _documents(self) -> list[tuple[Part, Document]]:
        files = [part for part in self.parts if part.path.is_file()]
        try:
            texts = [(part, part.inline or read_text(part.path)) for part in files]
            return [(part, one) for part, text in texts for one in flattened(parse(text, str(part.path)))]
        except BadInput:
            return []  # Kustomize took the file, so only the places are lost

    @cached_property
    def _by_name(self) -> dict[tuple[bool, str, str], list[int]]:
        """The position of each patch under the name that it is for, and of each base under the name that it gets."""
        positions = defaultdict(list)
        for position, (part, one) in enumerate(self._documents):
            name = _name(one.value) if part.is_patch else _new_name(part, one)
            positions[part.is_patch, str(dig(one.value, "kind")), name].append(position)
        return positions

    @cached_property
    def _operations(self) -> list[tuple[Part, Document]]:
        return [(part, one) for part, one in self._documents if dig(one.value, "path")]

    def _locate(self, body: dict[str, Any], keys: tuple[Key, ...]) -> Place | None:
        """A value is placed in the last file that gives it as it was rendered; a missing key, in the base."""
        kind = str(body.get("kind"))
        bases = [self._documents[position] for position in self._by_name[False, kind, _name(body)]]
        if len(bases) != 1:
            return None
        positions = {at for name in (_name(bases[0][1].value), _name(body)) for at in self._by_name[True, kind, name]}
        patches = [self._documents[position] for position in sorted(positions)]
        wanted = dig(body, *keys) if keys else None
        for part, (value, lines) in bases if wanted is None else reversed(bases + patches):
            own_keys = _aligned(keys, body, value)
            if wanted is None or (len(own_keys) == len(keys) and dig(value, *own_keys) == wanted):
                return Place(str(part.path), lines.along(own_keys)[-1])
        return self._operation_that_sets(keys, wanted)

    def _operation_that_sets(self, keys: tuple[Key, ...], wanted: object) -> Place | None:
        """The one step of a JSON patch that gives this value to this path."""
        pointer = "".join(f"/{key}" for key in keys)
        places = {
            Place(str(part.path), lines.along(("value",))[-1])
            for part, (step, lines) in self._operations
            if (dig(step, "path"), dig(step, "value")) == (pointer, wanted)
        }
        return places.pop() if len(places) == 1 else None


def _name(value: object) -> str:
    return str(dig(value, "metadata", "name"))


def _new_name(part: Part, document: Document) -> str:
    return part.prefix + _name(document.value) + part.suffix


def _aligned(keys: tuple[Key, ...], rendered: Any, source: Any) -> tuple[Key, ...]:
    """The same keys in a source, as far as it has them. Patches reorder lists, so items are matched by name."""
    if not keys:
        return ()
    key, rendered = keys[0], dig(rendered, keys[0])
    if isinstance(source, list):
        named = [index for index, item in enumerate(source) if dig(item, "name") == dig(rendered, "name")]
        if len(named) != 1:
            return ()
        key = named[0]
    return (key, *_aligned(keys[1:], rendered, dig(source, key)))


def _settings_file(folder: Path) -> Path:
    return next(folder / name for name in FILE_NAMES if (folder / name).is_file())


def _settings(path: Path) -> Document:
    """Empty where they cannot be read: Kustomize then says why."""
    with suppress(BadInput):
        for document in parse(read_text(path), str(path)):
            return document
    return Document({}, KeyLines(1))


def _in_place(patch: str, path: Path, line: int) -> str | None:
    """A patch that is written line for line below this line, as after `patch: |`, with the file's line numbers."""
    written = (text.strip() for text in read_text(path).split("\n")[line:])
    return "\n" * line + patch if all(text.strip() == next(written, None) for text in patch.splitlines()) else None


def _parts(folder: Path, prefix: str, suffix: str, seen: set[Path]) -> Iterator[Part]:
    settings, lines = _settings(file := _settings_file(folder))
    prefix += str(dig(settings, "namePrefix") or "")
    suffix = str(dig(settings, "nameSuffix") or "") + suffix
    for field in ("bases", "resources", "components", "patchesStrategicMerge", "patches"):
        entries = dig(settings, field)
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            if isinstance(patch := dig(entry, "patch"), str):
                if inline := _in_place(patch, file, lines.along((field, index, "patch"))[-1]):
                    yield Part(file, True, prefix, suffix, inline)
                continue
            path = Path(os.path.normpath(folder / str(dig(entry, "path") or entry)))
            # An entry may be a whole inline patch, too long a name for Path.exists.
            if not os.path.exists(path) or path.resolve() in seen:  # noqa: PTH110
                continue
            if path.is_dir() and is_kustomization(path):
                yield from _parts(path, prefix, suffix, seen | {path.resolve()})
            yield Part(path, field.startswith("patches"), prefix, suffix)

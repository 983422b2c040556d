"""What a folder holds: files, charts and kustomizations."""

import os
from collections.abc import Sequence
from os.path import abspath
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.helm import is_chart
from spot_chaos.manifests.kustomize import Kustomization, is_kustomization

MOST_ENTRIES = 20_000
SUFFIXES = (".yaml", ".yml", ".json")
_SKIPPED_FOLDERS = ("node_modules", "site-packages", "spot-chaos-out")


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    """A pattern matches the end of a path, so that a bare name counts at any depth."""
    # Path.absolute would keep each `..`, and Path.resolve would follow links.
    whole = (abspath(one) if one.startswith("..") else Path("/**", one) for one in patterns)  # noqa: PTH100
    return any(Path(abspath(path)).full_match(pattern) for pattern in whole)  # noqa: PTH100


def sources_in(folder: Path, exclude: Sequence[str] = ()) -> list[Path]:
    """Charts and kustomizations are taken whole, and what a kustomization uses is not taken again."""
    found = _walk(folder, exclude)
    kustomizations = [Kustomization(path) for path in found if is_kustomization(path)]
    used = {part.path.resolve() for one in kustomizations for part in one.parts}
    used |= {one.folder.resolve() for one in kustomizations if one.is_component}
    return [path for path in found if path.resolve() not in used]


def _walk(folder: Path, exclude: Sequence[str]) -> list[Path]:
    """A folder that cannot be listed, and a link that leads nowhere, are returned too: reading them says why."""
    found: list[Path] = []
    entries, seen = 0, set(folder.resolve().parents)
    walk = os.walk(folder, onerror=lambda error: found.append(Path(error.filename)), followlinks=True)
    for parent, folders, files in walk:
        here = Path(parent)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        entries += len(folders) + len(files)
        if entries > MOST_ENTRIES:
            remedy = "give the manifests' folder, or use --exclude"
            raise BadInput(f"{folder} holds more than the limit of {MOST_ENTRIES:,} files: {remedy}")
        if is_chart(here) or is_kustomization(here):
            found.append(here)
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS and _counts(here / name, exclude))
        found += [path for name in sorted(files) if _may_be_manifests(path := here / name) and _counts(path, exclude)]
    return found


def _may_be_manifests(path: Path) -> bool:
    if path.is_file():
        return path.suffix.lower() in SUFFIXES
    return not path.exists() and path.suffix.lower() in ("", *SUFFIXES)


def _counts(path: Path, exclude: Sequence[str]) -> bool:
    return not path.name.startswith(".") and not is_excluded(path, exclude)

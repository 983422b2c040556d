"""What a folder holds: files, charts and kustomizations."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.helm import is_chart
from spot_chaos.manifests.kustomize import Kustomization, is_kustomization

MOST_ENTRIES = 20_000
SUFFIXES = (".yaml", ".yml", ".json")
_SKIPPED_FOLDERS = ("node_modules", "site-packages", "spot-chaos-out")


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    """A pattern matches the end of a path, so that a bare name counts at any depth."""
    return any(
        Path(os.path.abspath(path)).full_match(  # noqa: PTH100 (Path's keeps `..`)
            os.path.abspath(pattern) if pattern.startswith("..") else Path("/**", pattern)  # noqa: PTH100
        )
        for pattern in patterns
    )


def sources_in(folder: Path, exclude: Sequence[str] = ()) -> list[Path]:
    """Charts and kustomizations are taken whole, and what a kustomization uses is not taken again."""
    found = _walk(folder, exclude)
    kustomizations = [Kustomization(path) for path in found if is_kustomization(path)]
    uses = {one.folder: {part.path.resolve() for part in one.parts} for one in kustomizations}
    used = set().union(*uses.values()) | {one.folder.resolve() for one in kustomizations if one.is_component}
    sources = [path for path in found if path.resolve() not in used]

    users = Counter(part for path in sources for part in uses.get(path, ()))
    if rivals := [str(path) for path in sources if any(users[part] > 1 for part in uses.get(path, ()))]:
        raise BadInput(f"{folder} holds several overlays of one base: give one of {', '.join(rivals)}")
    return sources


def _walk(folder: Path, exclude: Sequence[str]) -> list[Path]:
    found, entries = [], 0
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        entries += len(folders) + len(files)
        if entries > MOST_ENTRIES:
            raise BadInput(f"{folder} holds more than the limit of {MOST_ENTRIES:,} files: give the manifests' folder")
        here = Path(parent)
        if is_chart(here) or is_kustomization(here):
            found.append(here)
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS and _counts(here / name, exclude))
        paths = (here / name for name in sorted(files))
        found += [
            path for path in paths if path.suffix.lower() in SUFFIXES and _counts(path, exclude) and path.is_file()
        ]
    return found


def _counts(path: Path, exclude: Sequence[str]) -> bool:
    return not path.name.startswith(".") and not is_excluded(path, exclude)


def _refuse(error: OSError) -> None:
    raise BadInput(f"cannot read {error.filename}: {error.strerror}")

"""Finding a repository's manifests by their content."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos._util.phrases import listed
from spot_chaos.manifests.owners import SCALED_OWNERS
from spot_chaos.manifests.reader import read_each_source
from spot_chaos.manifests.reading import Reading
from spot_chaos.scenario.model import Scenario

_HERE = Path()
_NEVER_MANIFESTS = (".git", ".github", ".venv")
_ASIDES = {"doc", "docs", "example", "examples", "sample", "samples", "test", "tests", "testdata", "e2e", "vendor"}


def discover_manifests(scenario: Scenario) -> list[Path]:
    """The one place under the current folder that has workloads. Raises BadInput where there are none, or several."""
    reading = read_each_source(scenario.changed({"manifests": [_HERE]}))
    places = list(_places(reading, scenario.workload))
    hidden = [path for path in sorted(_HERE.glob(".*/")) if path.name not in _NEVER_MANIFESTS]
    if not places and hidden:
        places = list(_places(read_each_source(scenario.changed({"manifests": hidden})), scenario.workload))
    places = [place for place in places if _ASIDES.isdisjoint(place[0].parts)] or places
    if len(places) > 1:
        names = [" ".join(map(str, place)) for place in places]
        raise BadInput(f"there are manifests in {listed(names, 8)}: name yours, as in `spot-chaos init {names[0]}`")
    if not places:
        with reading.explaining():
            wanted = f"workload {scenario.workload!r}" if scenario.workload else "workload"
            raise BadInput(f"found no {wanted} in this folder: name your manifests, or render them to a file first")
    return places[0]


def _places(reading: Reading, wanted: str | None) -> Iterator[list[Path]]:
    """For each top folder with a workload, the folder that holds all its objects. Files at the top go together."""
    name = (wanted or "").lower().rpartition("/")[2]
    sources: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for source in dict.fromkeys(
        [*reading.source_of.values(), *(path for one in reading.unread for path in one.sources)]
    ):
        sources[_top(source)].append(source)
    workloads = (
        source for one, source in reading.source_of.items() if one.is_a(*SCALED_OWNERS) and name in ("", one.name)
    )
    for top in dict.fromkeys(map(_top, workloads)):
        folders = [path if path.is_dir() else path.parent for path in sources[top]]
        yield [Path(os.path.commonpath(folders))] if top else sources[top]


def _top(source: Path) -> tuple[str, ...]:
    return (source if source.is_dir() else source.parent).parts[:1]

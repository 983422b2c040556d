"""Reading the user's manifests, from wherever they are. One that cannot be read does not stop the others."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT, name_of
from spot_chaos._util.phrases import listed
from spot_chaos.manifests.borrowed_templates import reference_in, with_borrowed_template
from spot_chaos.manifests.documents import MOST_OBJECTS
from spot_chaos.manifests.folders import SUFFIXES, is_excluded, sources_in
from spot_chaos.manifests.helm import CHART_FILE, is_chart, read_chart
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.kustomize import FILE_NAMES, Kustomization, is_kustomization
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.plain import read_file, read_file_if_manifest
from spot_chaos.manifests.reading import Reading
from spot_chaos.manifests.rivals import without_rivals
from spot_chaos.manifests.unread import Unread, texts_of
from spot_chaos.manifests.validation import flaws_of
from spot_chaos.scenario.model import Scenario

_MOST_FLAWS = 1000  # of one object: each unknown field takes a search for what was meant


def read_manifests(scenario: Scenario, namespace: str = "default") -> Reading:
    """Fresh objects, in the order given. `namespace` goes to Helm. Raises BadInput if none can be read."""
    reading = read_each_source(scenario, namespace)
    unique, rivals = without_rivals(reading.source_of, namespace)
    reading.source_of = {one: reading.source_of[one] for one in unique}
    reading.unread += rivals
    _fill_in_templates(reading)
    if not reading.source_of and not reading.whole():
        raise BadInput(f"no Kubernetes objects in {', '.join(map(name_of, scenario.manifests))}")
    if releases := [str(one) for one in reading.source_of if one.is_helm_release]:
        reading.warnings.append(f"the workloads of {listed(releases)} are not read: render the chart, and give that")
    reading.warnings = list(dict.fromkeys(reading.warnings))
    return reading


def read_each_source(scenario: Scenario, namespace: str = "default") -> Reading:
    """Before the sources are compared with each other."""
    if not scenario.manifests:
        raise BadInput("no manifests were given: name a file, a folder, a chart, or - for standard input")
    try:
        found = [one for source in scenario.manifests for one in _expanded(source, scenario)]
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None
    if (scenario.values or scenario.set) and not any(is_chart(path) for path, _ in found):
        raise BadInput("values are for a Helm chart, and no chart is among the manifests")

    reading, objects = Reading(), 0
    for path, named in found:
        try:
            manifests = _read(path, named, scenario, namespace, reading.warnings)
        except BadInput as error:
            reading.unread.append(Unread(str(error), (path,), texts_of(_files_of(path))))
            continue
        if (objects := objects + len(manifests)) > MOST_OBJECTS:
            raise BadInput(f"the manifests hold more than the limit of {MOST_OBJECTS:,} objects")
        for manifest in manifests:
            if reference_in(manifest) or _is_sound(manifest, path, reading):
                reading.source_of[manifest] = path
    return reading


def _expanded(source: Path, scenario: Scenario) -> list[tuple[Path, bool]]:
    """Each file, chart or kustomization, and whether the user named it."""
    if is_excluded(source, scenario.exclude):
        return []
    if source.is_file() and (
        source.name == CHART_FILE or (source.name in FILE_NAMES and is_kustomization(source.parent))
    ):
        return [(source.parent, True)]
    if source != STANDARD_INPUT and source.is_dir():
        return [(path, path == source) for path in sources_in(source, scenario.exclude)]
    return [(source, True)]


def _read(path: Path, named: bool, scenario: Scenario, namespace: str, warnings: list[str]) -> list[Manifest]:
    if is_kustomization(path):
        return Kustomization(path).read()
    if is_chart(path):
        return read_chart(path, scenario.values, scenario.set, namespace, warnings)
    return read_file(path, warnings) if named else read_file_if_manifest(path, warnings)


def _files_of(source: Path) -> Iterator[Path]:
    if is_kustomization(source):
        yield from Kustomization(source).files
    elif source.is_dir():
        yield from (path for path in source.rglob("*") if path.suffix in (*SUFFIXES, ".tpl") and path.is_file())
    else:
        yield source


def _is_sound(manifest: Manifest, source: Path, reading: Reading) -> bool:
    """Notes in the reading what is wrong with the object."""
    warnings = []
    try:
        for count, flaw in enumerate(islice(flaws_of(manifest), _MOST_FLAWS), 1):
            if flaw.is_mistake or count == _MOST_FLAWS:
                raise BadInput(f"{manifest.where(*flaw.at)}: {flaw.text}")
            warnings.append(f"{manifest.where(*flaw.at)}: {flaw.text}")
    except BadInput as error:
        reading.unread.append(Unread(str(error), (source,), (json.dumps(manifest.body),)))
        return False
    reading.warnings += warnings
    return True


def _fill_in_templates(reading: Reading) -> None:
    inventory = Inventory([one for one in reading.source_of if not reference_in(one)])
    written, reading.source_of = reading.source_of, {}
    for manifest, source in written.items():
        try:
            filled = with_borrowed_template(manifest, inventory)
        except BadInput as error:
            reading.unread.append(Unread(str(error), (source,), (json.dumps(manifest.body),)))
            continue
        if filled is manifest or _is_sound(filled, source, reading):
            reading.source_of[filled] = source

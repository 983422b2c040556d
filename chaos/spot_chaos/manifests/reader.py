"""Reading the user's manifests, from wherever they are."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT, name_of
from spot_chaos.manifests import schema
from spot_chaos.manifests.borrowed_templates import reference_in, with_borrowed_template
from spot_chaos.manifests.documents import MOST_OBJECTS
from spot_chaos.manifests.folders import is_excluded, sources_in
from spot_chaos.manifests.helm import CHART_FILE, is_chart, read_chart
from spot_chaos.manifests.kustomize import FILE_NAMES, Kustomization, is_kustomization
from spot_chaos.manifests.objects import KNOWN_KINDS, Manifest
from spot_chaos.manifests.plain import read_file, read_file_if_manifest
from spot_chaos.scenario.model import Scenario

__all__ = ["Manifest", "manifests_of", "read_manifests"]

_KINDS_BY_LOWER_CASE = {kind.lower(): kind for kind in KNOWN_KINDS}


def manifests_of(scenario: Scenario, namespace: str = "default") -> list[Manifest]:
    return read_manifests(
        scenario.manifests, values=scenario.values, settings=scenario.set, exclude=scenario.exclude, namespace=namespace
    )


def read_manifests(
    sources: Sequence[Path],
    *,
    values: Sequence[Path] = (),
    settings: Sequence[str] = (),
    exclude: Sequence[str] = (),
    namespace: str = "default",
) -> list[Manifest]:
    """Fresh objects, in the order given. `values`, `settings` and `namespace` go to Helm. Raises BadInput."""
    if not sources:
        raise BadInput("no manifests were given: name a file, a folder, a chart, or - for standard input")
    try:
        found = [one for source in sources if not is_excluded(source, exclude) for one in _expanded(source, exclude)]
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None
    if (values or settings) and not any(is_chart(path) for path, _ in found):
        raise BadInput("values are for a Helm chart, and no chart is among the manifests")

    manifests: list[Manifest] = []
    problems = []
    for path, named in found:
        try:
            manifests += _read(path, named, values, settings, namespace)
        except BadInput as error:
            problems.append(str(error))
        if len(manifests) > MOST_OBJECTS:
            raise BadInput(f"the manifests hold more than the limit of {MOST_OBJECTS:,} objects")
    problems += [problem for manifest in manifests if not reference_in(manifest) for problem in _problems(manifest)]
    if problems:
        raise BadInput("\n".join(problems))
    if not manifests:
        raise BadInput(f"no Kubernetes objects in {', '.join(map(name_of, sources))}")
    unique = _without_repeats(manifests, namespace)
    manifests = [with_borrowed_template(one, unique) for one in unique]
    if problems := [problem for manifest in manifests if manifest.lender for problem in _problems(manifest)]:
        raise BadInput("\n".join(problems))
    return manifests


def _expanded(source: Path, exclude: Sequence[str]) -> list[tuple[Path, bool]]:
    """Each file, chart or kustomization, and whether the user named it."""
    if source.name in (CHART_FILE, *FILE_NAMES) and source.is_file():
        return [(source.parent, True)]
    if source != STANDARD_INPUT and source.is_dir():
        return [(path, False) for path in sources_in(source, exclude)]
    return [(source, True)]


def _read(path: Path, named: bool, values: Sequence[Path], settings: Sequence[str], namespace: str) -> list[Manifest]:
    if is_kustomization(path):
        return Kustomization(path).read()
    if is_chart(path):
        return read_chart(path, values, settings, namespace)
    return read_file(path) if named else read_file_if_manifest(path)


def _problems(manifest: Manifest) -> Iterator[str]:
    try:
        yield from manifest.slips(schema.Object)
        kind = _KINDS_BY_LOWER_CASE.get(re.sub(r"\W", "", normalize("NFKC", manifest.kind)).lower(), manifest.kind)
        if not manifest.name:
            yield f"{manifest.where('metadata')}: this {manifest.kind} has no name"
        elif kind != manifest.kind:
            yield f"{manifest.where('kind')}: Kubernetes knows no kind {manifest.kind!r}: write {kind!r}"
        elif kind in KNOWN_KINDS and manifest.is_a(kind):
            yield from manifest.slips(KNOWN_KINDS[kind][1])
        elif kind in KNOWN_KINDS and "." not in manifest.group:
            version = f"{KNOWN_KINDS[kind][0][0]}/v1".lstrip("/")
            yield f"{manifest.where('apiVersion')}: there is no {kind} in {manifest.body['apiVersion']}: use {version}"
    except BadInput as error:
        yield str(error)


def _without_repeats(manifests: list[Manifest], namespace: str) -> list[Manifest]:
    unique: dict[tuple[str, ...], Manifest] = {}
    problems = []
    for manifest in manifests:
        first = unique.setdefault(
            (manifest.group, manifest.kind, manifest.namespace or namespace, manifest.name), manifest
        )
        if first.body != manifest.body:
            problems.append(f"{manifest.where()}: {manifest} is also at {first.where()}, and differs: give one of them")
    if problems:
        raise BadInput("\n".join(problems))
    return list(unique.values())

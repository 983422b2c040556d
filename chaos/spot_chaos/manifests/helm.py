"""Objects from a Helm chart, as `helm install` would create them."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from spot_chaos._util.files import read_bytes, read_text
from spot_chaos.history.facts import Place
from spot_chaos.manifests.documents import Key, KeyLines, parse
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.plain import as_body, flattened
from spot_chaos.manifests.rendering import render

CHART_FILE = "Chart.yaml"
KUBERNETES_VERSION = "1.34.0"  # with no cluster to ask, some builds of Helm assume 1.20

_SOURCE = re.compile(r"# Source: [^/]+/(.+)")
_KEY_WITH_INDENT = re.compile(r"[ -]*[\w./-]+:")


def is_chart(path: Path) -> bool:
    return (path / CHART_FILE).is_file() or (path.suffix == ".tgz" and path.is_file())


def read_chart(chart: Path, values: Sequence[Path], settings: Sequence[str], namespace: str) -> list[Manifest]:
    origin = f"the rendered chart {chart}"
    text = render(
        *("helm", "template", _release_name(chart), chart.absolute(), "--include-crds"),
        *("--namespace", namespace, "--kube-version", KUBERNETES_VERSION),
        *(f"--values={_csv_field(str(path.absolute()))}" for path in values),
        *(f"--set={setting}" for setting in settings),
        origin=origin,
    )
    rendered = text.split("\n")
    return [
        Manifest(as_body(value, origin), partial(_locate, chart, rendered, lines), origin)
        for value, lines in flattened(parse(text, origin, last_key_wins=True))
        if _is_installed(value)
    ]


def _release_name(chart: Path) -> str:
    """The chart's own name, with which most charts give their objects the plainest names."""
    if chart.is_dir():
        path = chart / CHART_FILE
        name = "".join(str(dig(one.value, "name")) for one in parse(read_text(path), str(path), last_key_wins=True))
    else:
        name = re.sub(r"-v?[0-9]+\.[0-9].*", "", chart.stem)
    return re.sub("[^a-z0-9]+", "-", name.lower())[:53].strip("-") or "release"


def _csv_field(text: str) -> str:
    """Helm splits a flag's value at commas."""
    return '"' + text.replace('"', '""') + '"' if re.search('[,"]', text) else text


def _is_installed(value: object) -> bool:
    """Hooks for tests, upgrades, rollbacks and deletion are no part of an install."""
    hooks = dig(value, "metadata", "annotations", "helm.sh/hook")
    return not hooks or "-install" in str(hooks)


def _locate(chart: Path, rendered: list[str], lines: KeyLines, keys: tuple[Key, ...]) -> Place | None:
    """The innermost of the keys that stands just once, at one indent, in both the template and its output."""
    sources = {index: match[1] for index, line in enumerate(rendered) if (match := _SOURCE.fullmatch(line.rstrip()))}
    source = sources.get(max((index for index in sources if index < lines.line), default=-1))
    if source is None or not (chart / source).is_file():
        return None
    starts = [*sources, len(rendered)]
    output = [line for start, end in pairwise(starts) if sources[start] == source for line in rendered[start:end]]
    template = read_bytes(chart / source).decode("utf-8-sig", errors="replace").split("\n")
    for line in reversed(lines.along(keys)):
        if line <= len(rendered) and (key := _KEY_WITH_INDENT.match(rendered[line - 1])):
            found = [number for number, text in enumerate(template, 1) if text.startswith(key[0])]
            if len(found) == 1 == sum(text.startswith(key[0]) for text in output):
                return Place(str(chart / source), found[0])
    return None

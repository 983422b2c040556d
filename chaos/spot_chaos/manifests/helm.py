"""Objects from a Helm chart, as `helm install` would create them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spot_chaos._util.files import read_bytes, read_text
from spot_chaos.history.facts import Place
from spot_chaos.manifests.documents import Key, KeyLines, parse
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.plain import as_body, flattened
lazy from spot_chaos.manifests.rendering import render

CHART_FILE = "Chart.yaml"
KUBERNETES_VERSION = "1.34.0"  # with no cluster to ask, some builds of Helm assume 1.20

_SOURCE = re.compile(r"# Source: [^/]+/(.+)")
_KEY_WITH_INDENT = re.compile(r"[ -]*+[\w./-]++:")


def is_chart(path: Path) -> bool:
    return (path / CHART_FILE).is_file() or (path.suffix == ".tgz" and path.is_file())


def read_chart(
    chart: Path, values: Sequence[Path], settings: Sequence[str], namespace: str, warnings: list[str]
) -> list[Manifest]:
    if _about(chart, "type") == "library":
        return []
    origin = f"the rendered chart {chart}"
    text = render(
        *("helm", "template", _release_name(chart), chart.absolute(), "--include-crds"),
        *("--namespace", namespace, "--kube-version", KUBERNETES_VERSION),
        *(f"--values={_csv_field(str(path.absolute()))}" for path in values),
        *(f"--set={setting}" for setting in settings),
        origin=origin,
    )
    output, repeats = _ChartOutput(chart, text), dict[int, str]()
    documents = parse(text, origin, repeats.__setitem__)
    warnings += [f"{output.template_of(line) or origin}: {repeat}" for line, repeat in repeats.items()]
    return [
        Manifest(as_body(value, origin), partial(output.locate, lines), origin)
        for value, lines in flattened(documents)
        if _is_installed(value)
    ]


def _about(chart: Path, key: str) -> str:
    path = chart / CHART_FILE
    return "".join(str(dig(one.value, key)) for one in parse(read_text(path), str(path))) if chart.is_dir() else ""


def _release_name(chart: Path) -> str:
    """The chart's own name, with which most charts give their objects the plainest names."""
    name = _about(chart, "name") or re.sub(r"-v?[0-9]+\.[0-9].*", "", chart.stem)
    return re.sub("[^a-z0-9]+", "-", name.lower())[:53].strip("-") or "release"


def _csv_field(text: str) -> str:
    """Helm splits a flag's value at commas."""
    return '"' + text.replace('"', '""') + '"' if re.search('[,"]', text) else text


def _is_installed(value: object) -> bool:
    """Hooks for tests, upgrades, rollbacks and deletion are no part of an install."""
    hooks = dig(value, "metadata", "annotations", "helm.sh/hook")
    return not hooks or "-install" in str(hooks)


class _ChartOutput:
    """What Helm printed for a chart, with the way back from each line to its template."""

    def __init__(self, chart: Path, text: str) -> None:
        self._lines = text.split("\n")
        self._templates: list[Path | None] = []  # of each line
        self._keys_printed: Counter[tuple[Path | None, str]] = Counter()
        self._keys_written: dict[Path, dict[str, list[int]]] = {}
        template = None
        for line in self._lines:
            if source := _SOURCE.fullmatch(line.rstrip()):
                template = chart / source[1] if (chart / source[1]).is_file() else None
            elif key := _KEY_WITH_INDENT.match(line):
                self._keys_printed[template, key[0]] += 1
            self._templates.append(template)

    def template_of(self, line: int) -> Path | None:
        return self._templates[line - 1] if line <= len(self._templates) else None

    def locate(self, lines: KeyLines, keys: tuple[Key, ...]) -> Place | None:
        """The innermost of the keys that stands just once, at one indent, in both the template and its output."""
        if (template := self.template_of(lines.line)) is None:
            return None
        if template not in self._keys_written:
            self._keys_written[template] = _lines_by_key(template)
        for line in reversed(lines.along(keys)):
            if line <= len(self._lines) and (key := _KEY_WITH_INDENT.match(self._lines[line - 1])):
                found = self._keys_written[template][key[0]]
                if len(found) == 1 == self._keys_printed[template, key[0]]:
                    return Place(str(template), found[0])
        return None


def _lines_by_key(template: Path) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for number, line in enumerate(read_bytes(template).decode("utf-8-sig", errors="replace").split("\n"), 1):
        if key := _KEY_WITH_INDENT.match(line):
            lines[key[0]].append(number)
    return lines

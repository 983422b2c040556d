"""The report for a terminal, a CI log or an assertion's message."""

from collections.abc import Iterator
from functools import partial

from rich.console import RenderableType
from rich.text import Text

from spot_chaos._util.phrases import counted, listed
from spot_chaos._util.text import offset, printable, seconds
from spot_chaos.judge.result import Finding, Pod, Result
from spot_chaos.report import summary
from spot_chaos.report.console import Lines, as_text, display, indented, labelled, style_of, tabulated, words
from spot_chaos.report.github import announce
from spot_chaos.report.tables import tables
from spot_chaos.report.timeline import last_lines, timeline

MOST_FINDINGS = 6
MOST_ROWS = 6
MOST_EVIDENCE = 5
MOST_PODS_IN_DETAIL = 2
LOG_LINES = 8
LOG_LINE_LENGTH = 300


def render(result: Result) -> RenderableType:
    return Lines(_parts(result))


def plain_text(result: Result) -> str:
    return as_text(render(result))


def show(result: Result) -> None:
    """Print the report; in GitHub Actions, also annotate and add to the step summary."""
    display(render(result))
    announce(result, partial(print, flush=True))


def _parts(result: Result) -> Iterator[RenderableType]:
    verdict = Text(result.verdict.upper(), f"bold {style_of(result.verdict)}")
    yield Text.assemble(verdict, " ", words(f"{result.scenario.name}: {summary.headline(result)}", "bold"))
    if setting := summary.setting(result):
        yield words(setting, "dim")
    yield from _findings(result)
    for table in tables(result):
        yield from ("", tabulated(table.first(MOST_ROWS)))
    detailed = _telling_pods(result)
    for pod in detailed:
        moments = [(offset(moment.at), words(moment.text)) for moment in timeline(result, pod)]
        yield from ("", words(f"Timeline of {pod.name}", "bold"), indented(labelled(moments, right=True)))
    if facts := [(label, words(text)) for label, text in _facts(result)]:
        yield from ("", labelled(facts))
    if result.verdict == "fail":
        for pod in detailed:
            yield from _log(pod)


def _findings(result: Result) -> Iterator[RenderableType]:
    for index, finding in enumerate(result.findings[:MOST_FINDINGS]):
        yield from _finding(finding, with_evidence=index == 0 and result.verdict != "pass")
    if rest := result.findings[MOST_FINDINGS:]:
        yield from ("", words(f"Also, in report.html: {listed([finding.kind for finding in rest], 12)}"))


def _finding(finding: Finding, *, with_evidence: bool) -> Iterator[RenderableType]:
    standing = summary.standing(finding)
    yield ""
    yield Text.assemble(words(f"{standing} {finding.kind}:", f"bold {style_of(standing)}"), " ", words(finding.summary))
    yield indented(Text.assemble(("Fix: ", "bold"), words(finding.fix)))
    if with_evidence and finding.evidence:
        shown = finding.evidence[:MOST_EVIDENCE]
        rows = [(offset(moment.at), words(printable(moment.text, LOG_LINE_LENGTH))) for moment in shown]
        yield indented(labelled(rows, right=True))
    yield indented(words(summary.references(finding), "dim"))


def _telling_pods(result: Result) -> list[Pod]:
    """The worst pod, and the worst that went wrong in another way."""
    by_outcome: dict[str, Pod] = {}
    for pod in summary.worst_first(result.pods):
        if not by_outcome or pod.outcome != "drained":
            by_outcome.setdefault(pod.outcome, pod)
    return list(by_outcome.values())[:MOST_PODS_IN_DETAIL]


def _facts(result: Result) -> Iterator[tuple[str, str]]:
    if len(result.pods) > MOST_ROWS:
        names: dict[str, list[str]] = {}
        for pod in summary.worst_first(result.pods):
            names.setdefault(pod.outcome, []).append(pod.name)
        for outcome, pods in names.items():
            yield outcome, counted(len(pods), "pod") + ("" if outcome == "drained" else f": {listed(pods, 25)}")
    yield from summary.facts(result)
    if result.alterations:
        yield "Altered", "; ".join(result.alterations)
    if result.phases:
        steps = ", ".join(f"{phase.name} {seconds(phase.seconds)}{'*' * phase.overhead}" for phase in result.phases)
        yield "Phases", f"{summary.phase_totals(result)} (*): {steps}"


def _log(pod: Pod) -> Iterator[RenderableType]:
    lines = last_lines(pod, LOG_LINES)
    several = len({line.container for line in lines}) > 1
    rows = [
        (offset(line.at), words(printable(f"[{line.container}] " * several + line.text, LOG_LINE_LENGTH), style))
        for line in lines
        for style in [style_of(line.role)]
    ]
    yield from ("", words(f"Last log lines of {pod.name}", "bold"))
    yield indented(labelled(rows, right=True) if rows else words("It logged nothing.", "dim"))

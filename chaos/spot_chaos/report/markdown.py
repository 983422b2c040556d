"""The report as GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence

from spot_chaos._util.text import offset, paragraph, printable
from spot_chaos.judge.result import Pod, Result
from spot_chaos.report import summary
from spot_chaos.report.tables import Table, tables
from spot_chaos.report.timeline import last_lines, timeline

MOST_FINDINGS = 20
MOST_ROWS = 30
MOST_LOGS = 3
LOG_LINES = 20
_ICONS = {"pass": "✅", "fail": "❌", "inconclusive": "⚠️"}


def heading(result: Result) -> str:
    title = _escaped(f"{result.scenario.name}: {summary.headline(result)}")
    return f"### {_ICONS[result.verdict]} {result.verdict.upper()} {title}\n\n"


def markdown(result: Result) -> str:
    return heading(result) + "".join(f"{block}\n\n" for block in _blocks(result) if block)


def table_with_remarks(table: Table, remarks: Sequence[str]) -> str:
    blocks = [*_table(table), "\n".join(f"- {_escaped(remark)}" for remark in remarks)]
    return "".join(f"{block}\n\n" for block in blocks if block)


def _blocks(result: Result) -> Iterator[str]:
    yield _escaped(summary.setting(result))
    for finding in result.findings[:MOST_FINDINGS]:
        yield (
            f"**{summary.standing(finding)} {_escaped(finding.kind)}:** {_escaped(finding.summary)}<br>"
            f"**Fix:** {_escaped(finding.fix)}<br><sub>{_escaped(summary.references(finding))}</sub>"
        )
    yield "\n".join(f"- **{label}:** {_escaped(text)}" for label, text in summary.facts(result))
    yield (
        "<details><summary>Details</summary>"
        if result.verdict == "pass"
        else "<details open><summary>Details</summary>"
    )
    for table in tables(result):
        yield from _table(table.first(MOST_ROWS))
    if result.verdict == "fail":
        for pod in summary.worst_first(result.pods)[:MOST_LOGS]:
            yield from _pod(result, pod)
    if result.alterations:
        yield f"**Altered:** {_escaped('; '.join(result.alterations))}"
    if result.phases:
        yield f"**The drill took** {_escaped(summary.phase_totals(result))}"
    yield "</details>"


def _table(table: Table) -> Iterator[str]:
    rule = ["---" if index < table.words else "--:" for index in range(len(table.header))]
    rows = [table.header, rule, *([_escaped(cell) for cell in row] for row in table.rows)]
    yield f"**{table.title}**"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield table.left_out


def _pod(result: Result, pod: Pod) -> Iterator[str]:
    yield f"**Timeline and last log lines of {_escaped(pod.name)}**"
    yield _fenced([(moment.at, moment.text) for moment in timeline(result, pod)])
    if pod.log:
        yield _fenced([(line.at, f"[{line.container}] {line.text}") for line in last_lines(pod, LOG_LINES)])


def _fenced(lines: list[tuple[float, str]]) -> str:
    body = "\n".join(f"{offset(at):>10}  {printable(text, 300)}" for at, text in lines)
    fence = "`" * (max(map(len, re.findall("`+", body)), default=0) + 3)
    return f"{fence}text\n{body}\n{fence}"


def _escaped(text: str) -> str:
    """CommonMark lets a backslash escape any ASCII punctuation."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", paragraph(text)).replace("\n", "<br>")

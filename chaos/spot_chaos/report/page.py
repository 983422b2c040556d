"""The report as one HTML page, with no script and nothing to fetch."""

from functools import cache

import jinja2
from msgspec.structs import replace

from spot_chaos._util import phrases, text
from spot_chaos.judge.result import LogLine, Pod, Result
from spot_chaos.report import chart, summary, traffic
from spot_chaos.report.ownership import HTML_START
from spot_chaos.report.tables import tables
from spot_chaos.report.timeline import kill, last_lines, timeline

LOG_ALLOWANCE = 500_000  # characters for all pods; escaping makes at most five bytes of each
_MARKUP_PER_LINE = 30


@cache
def template(name: str = "page.html") -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = {"phrases": phrases, "summary": summary, "text": text, "timeline": timeline}
    return environment.get_template(name, globals=modules)


def report_html(result: Result) -> bytes:
    axis = chart.axis_for(result)
    page = template().render(
        result=result,
        ticks=axis.ticks(),
        lanes=chart.lanes(result, axis),
        outer_rules=chart.outer_rules(result, axis),
        early_kill=next((kill(node) for node in result.nodes if node.killed_early), None),
        strips=traffic.strips(result.traffic, axis),
        tables=[table.first(200) for table in tables(result)],
        logs=[(pod, _log(pod, LOG_ALLOWANCE // len(result.pods))) for pod in summary.worst_first(result.pods)],
    )
    return (HTML_START + page).encode()


def _as_text(value: object) -> object:
    """Runs on every value, before it is escaped. Markup is a subclass of str, and is left alone."""
    return text.paragraph(value) if type(value) is str else value


def _log(pod: Pod, allowance: int) -> list[LogLine]:
    lines = [LogLine(line.at, line.container, text.printable(line.text), line.role) for line in pod.log]
    count = 0
    for line in reversed(lines):
        if (allowance := allowance - len(line.text) - len(line.container) - _MARKUP_PER_LINE) < 0:
            break
        count += 1
    return last_lines(replace(pod, log=lines), max(count, 1))

"""The reports for programs: JSON and JUnit XML."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import msgspec

from spot_chaos._util.text import printable
from spot_chaos.judge.result import Result
from spot_chaos.report.ownership import GENERATOR, XML_START
from spot_chaos.report.summary import headline, manual_page
from spot_chaos.report.terminal import plain_text

REPORT_VERSION = 1


class JUnitCase(NamedTuple):
    """One drill as a JUnit test case. `problem` is the element that says it did not pass."""

    name: str
    problem: str | None
    message: str
    text: str
    seconds: float = 0.0


def report_json(result: Result) -> bytes:
    fields = msgspec.to_builtins(result)
    fields["requests"]["lost"] = result.requests.lost
    for entry, finding in zip(fields["findings"], result.findings, strict=True):
        entry["docs"] = manual_page(finding)
    document = {"generator": GENERATOR, "version": REPORT_VERSION, "exit_code": result.exit_code, **fields}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def junit_xml(result: Result) -> bytes:
    return junit_suite([junit_case(result)])


def junit_case(result: Result) -> JUnitCase:
    """One for a drill, so that a dashboard counts drills and agrees with the exit code."""
    problem = {"pass": None, "fail": "failure", "inconclusive": "error"}[result.verdict]
    if problem and result.scenario.report_only:
        problem = "skipped"
    causes = [f"{finding.kind}: {finding.summary}" for finding in result.findings[:1]]
    message = ". ".join([f"{result.verdict}: {headline(result)}", *causes])
    seconds = sum(phase.seconds for phase in result.phases)
    return JUnitCase(result.scenario.name, problem, message, plain_text(result), seconds)


def junit_suite(cases: Sequence[JUnitCase]) -> bytes:
    totals = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {total: str(sum(case.problem == tag for case in cases)) for total, tag in totals.items()}
    time = f"{sum(case.seconds for case in cases):.3f}"

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="spot-chaos", tests=str(len(cases)), time=time)
    for case in cases:
        attributes = {"classname": "spot-chaos", "name": printable(case.name), "time": f"{case.seconds:.3f}"}
        body = ElementTree.SubElement(
            ElementTree.SubElement(suite, "testcase", attributes), case.problem or "system-out"
        )
        body.text = case.text
        if case.problem:
            body.set("message", printable(case.message))
    ElementTree.indent(root)
    return f"{XML_START}{ElementTree.tostring(root, encoding='unicode')}\n".encode()

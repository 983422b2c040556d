"""The reports for programs: JSON and JUnit XML."""

from xml.etree import ElementTree

import msgspec

from spot_chaos._util.text import printable
from spot_chaos.judge.result import Result
from spot_chaos.report.ownership import GENERATOR, XML_START
from spot_chaos.report.summary import headline, manual_page
from spot_chaos.report.terminal import plain_text

REPORT_VERSION = 1


def report_json(result: Result) -> bytes:
    fields = msgspec.to_builtins(result)
    fields["requests"]["lost"] = result.requests.lost
    for entry, finding in zip(fields["findings"], result.findings, strict=True):
        entry["docs"] = manual_page(finding)
    document = {"generator": GENERATOR, "version": REPORT_VERSION, "exit_code": result.exit_code, **fields}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def junit_xml(result: Result) -> bytes:
    """One test case, so that a dashboard counts drills and agrees with the exit code."""
    problem = {"pass": None, "fail": "failure", "inconclusive": "error"}[result.verdict]
    if problem and result.scenario.report_only:
        problem = "skipped"
    name, time = result.scenario.name, f"{sum(phase.seconds for phase in result.phases):.3f}"
    totals = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {total: str(int(problem == tag)) for total, tag in totals.items()}

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="spot-chaos", tests="1", time=time)
    case = ElementTree.SubElement(suite, "testcase", classname="spot-chaos", name=name, time=time)
    body = ElementTree.SubElement(case, problem or "system-out")
    body.text = plain_text(result)
    if problem:
        causes = [f"{finding.kind}: {finding.summary}" for finding in result.findings[:1]]
        body.set("message", printable(". ".join([f"{result.verdict}: {headline(result)}", *causes])))
    ElementTree.indent(root)
    return f"{XML_START}{ElementTree.tostring(root, encoding='unicode')}\n".encode()

"""Real pytest runs of the `spot` fixture, in which a drill gives a ready-made result and needs no cluster."""

import pytest

from support.manifests import WEB_YAML

CONFTEST = """
from unittest.mock import MagicMock

import pytest
from msgspec.structs import replace

from spot_chaos import fixtures
from support import results

@pytest.fixture
def spot_cluster():
    pass

@pytest.fixture
def drill(spot, monkeypatch):
    def run(outcome):
        def stand_in(plan, cluster, out, *_, **__):
            judged = replace(getattr(results, outcome)(), scenario=plan.scenario)
            return MagicMock(out=out, **{"reclaim.return_value": judged})

        monkeypatch.setattr(fixtures, "Drill", stand_in)
        return spot.reclaim(spot.deploy("web.yaml"))

    return run
"""
NEVER_CHECKED = "*never checked it: call result.assert_drained()*"


@pytest.fixture
def run_test(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    pytester.makefile(".yaml", web=WEB_YAML)
    pytester.makeconftest(CONFTEST)

    def run(body, *arguments):
        pytester.makepyfile(f"import pytest\n\ndef test_it(drill, request):\n    {body}")
        return pytester.runpytest_inprocess("-p", "spot_chaos", *arguments)

    return run


@pytest.fixture(autouse=True)
def _imported_once():
    """pytester forgets the modules that a run imports, and compiled ones cannot be imported twice."""
    import spot_chaos.fixtures
    import spot_chaos.report.github  # noqa: F401


@pytest.mark.parametrize(
    "body",
    [
        "drill('failing')",
        "drill('inconclusive')",
        "drill('failing').assert_drained",
        "result = drill('failing'); print(result, repr(result), bool(result)); assert result.pods and result.requests",
        "drill('failing'); drill('passing').assert_drained()",
    ],
)
def test_a_result_that_nobody_looked_at_fails_the_test(run_test, body):
    run = run_test(body)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines([NEVER_CHECKED, "Report: *report.html"])


@pytest.mark.parametrize("body", ["assert drill('failing')", "assert drill('inconclusive')", "drill('failing'); 1 / 0"])
def test_a_test_that_fails_by_itself_is_reported_once(run_test, body):
    run = run_test(body)
    run.assert_outcomes(failed=1)
    run.stdout.no_fnmatch_line(NEVER_CHECKED)


def test_a_drill_in_a_teardown_is_not_overlooked(run_test):
    run = run_test("request.addfinalizer(lambda: drill('failing'))")
    run.assert_outcomes(passed=1, errors=1)
    run.stdout.fnmatch_lines([NEVER_CHECKED])


@pytest.mark.parametrize(
    "body",
    [
        "drill('passing')",
        "assert drill('passing')",
        "assert drill('failing').verdict == 'fail'",
        "assert drill('failing').findings",
        "assert drill('inconclusive').report.verdict == 'inconclusive'",
        "with pytest.raises(AssertionError): drill('failing').assert_drained()",
    ],
)
def test_a_pass_or_a_test_that_looked_is_left_alone(run_test, body):
    run_test(body).assert_outcomes(passed=1)


def test_report_only_keeps_the_run_green(run_test):
    run = run_test("drill('failing'); assert drill('failing')", "--spot-report-only")
    run.assert_outcomes(passed=1)
    run.stdout.fnmatch_lines(["fail: *report.html"])

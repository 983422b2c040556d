"""Each test is a real pytest run, with this plugin as its only one."""

import pytest

from support.manifests import WEB_YAML

pytestmark = pytest.mark.usefixtures("programs")

DRILLS = '[[drill]]\nname = "orders"\nmanifests = ["web.yaml"]\n[[drill]]\nname = "tasks"\nmanifests = ["web.yaml"]\n'


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makefile(".yaml", web=WEB_YAML)
    return lambda *arguments: pytester.runpytest_subprocess("-p", "spot_chaos", *arguments, timeout=300)


def test_a_plain_run_imports_nothing_heavy_and_collects_no_scenario_file(pytester, run_pytest):
    pytester.makefile(".toml", **{"spot-chaos": DRILLS})
    pytester.makepyfile(
        """
        import sys

        def test_unrelated():
            assert "spot_chaos.plugin" in sys.modules
            assert not {"locust", "gevent", "kubernetes", "pydantic", "aiohttp", "httpx"} & sys.modules.keys()
        """
    )
    result = run_pytest()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= spot-chaos =*")


def test_the_metadata_fixture_needs_no_docker(pytester, run_pytest, docker_calls):
    pytester.makepyfile(
        """
        from spot_chaos.metadata.reader import NoticeReader

        def test_poller(spot_metadata):
            assert spot_metadata.url().startswith("http://127.0.0.1:")
            with NoticeReader("aws", spot_metadata.url()) as reader:
                assert not reader.read()
                spot_metadata.notice()
                assert reader.read()
        """
    )
    run_pytest("--spot-cloud", "aws").assert_outcomes(passed=1)
    assert not docker_calls.exists()


def test_a_named_scenario_file_is_a_test_for_each_drill(pytester, run_pytest, docker_calls):
    pytester.makefile(".toml", **{"spot-chaos": DRILLS})
    result = run_pytest("spot-chaos.toml")
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["*no Docker engine answers*", "ERROR *.toml::orders*", "ERROR *.toml::tasks*"])


def test_a_bad_scenario_file_is_a_collection_error_with_no_traceback(pytester, run_pytest, docker_calls):
    pytester.makefile(".toml", **{"spot-chaos": DRILLS + "windwo = 30\n"})
    result = run_pytest("spot-chaos.toml")
    assert (result.ret, docker_calls.exists()) == (pytest.ExitCode.INTERRUPTED, False)
    result.stdout.fnmatch_lines(["*ERROR collecting spot-chaos.toml*", "*did you mean 'window'?"])
    result.stdout.no_fnmatch_line("*.py:*")


def test_an_error_points_at_the_tests_line_and_no_deeper(pytester):
    pytester.makepyfile("""
        import pytest

        @pytest.fixture
        def spot_cluster():
            pass  # the manifests are refused before any cluster is needed

        def test_it(spot):
            spot.deploy("no-such-folder")
    """)
    result = pytester.runpytest_subprocess()
    result.stdout.fnmatch_lines([">*spot.deploy(*", "E *BadInput: *no-such-folder*"])
    result.stdout.no_fnmatch_line("*spot_chaos/*.py*")

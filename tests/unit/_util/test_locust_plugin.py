"""Real pytest runs beside Locust's real plugin. tests/e2e/test_installed.py does the like with the wheel."""

import os
import site
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

from support.plugin_order import ADDS_HOST, USES_HOST, distribution, plugins_before_ours

ROOT = Path(__file__).parents[3]
USES_LOCUST = "def test_it(request):\n    assert request.config.getoption('host') == 'db.example'"


@pytest.fixture
def run_pytest(tmp_path):
    """Runs with only these plugins and ours, and with this checkout's start-up file in place of an installed one."""
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for library in (path for folder in site.getsitepackages() for path in Path(folder).glob("*")):
        if library.suffix != ".dist-info" and not (libraries / library.name).exists():
            (libraries / library.name).symlink_to(library)
    ours = distribution(tmp_path / "ours", "pytest-spot-chaos", "spot_chaos = spot_chaos.plugin")
    (tmp_path / "suite").mkdir()

    def run(folders, files, *arguments, first="pass"):
        for name, text in files.items():
            (tmp_path / "suite" / name).write_text(text)
        code = f"import site; site.addsitedir({str(ROOT / 'chaos')!r}); {first}; import pytest, sys; "
        done = subprocess.run(
            [sys.executable, "-S", "-c", code + "sys.exit(pytest.main())", "-q", "--host=db.example", *arguments],
            env={"PYTHONPATH": os.pathsep.join(map(str, [*folders, ours, ROOT / "chaos", libraries]))},
            cwd=tmp_path / "suite",
            capture_output=True,
            text=True,
            timeout=120,
        )
        return done.stdout + done.stderr

    return run


@pytest.fixture
def locust(tmp_path):
    return distribution(tmp_path / "locust", "locust", "locust = pytest_locust.plugin")


def test_a_conftest_keeps_its_option_and_its_fixture(run_pytest, locust):
    files = {"conftest.py": ADDS_HOST, "test_it.py": USES_HOST}
    assert "1 passed in" in run_pytest([locust], files, "-W", "error")


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_another_plugin_keeps_them_in_any_order(run_pytest, tmp_path, order):
    folders = plugins_before_ours(tmp_path)
    assert "1 passed in" in run_pytest([folders[index] for index in order], {"test_it.py": USES_HOST})


@pytest.mark.parametrize("arguments", [("-p", "locust"), ("-p", "spot_chaos", "-p", "locust")])
def test_locusts_plugin_can_be_asked_for(run_pytest, locust, arguments):
    assert "1 passed in" in run_pytest([locust], {"test_it.py": USES_LOCUST}, *arguments)


def test_only_the_real_listing_of_our_distribution_has_its_files(run_pytest, tmp_path):
    (next((tmp_path / "ours").glob("*.dist-info")) / "RECORD").write_text("module.py,,\n")
    (tmp_path / "ours/module.py").touch()
    test = (
        "from importlib.metadata import distributions\n"
        "def test_it():\n"
        "    assert [len(each.files or []) for each in distributions() if each.name == 'pytest-spot-chaos'] == [0, 1]"
    )
    assert "1 passed in" in run_pytest([], {"conftest.py": ADDS_HOST, "test_it.py": test})


def test_the_locust_command_has_its_plugin(run_pytest, locust):
    imported = "import sys; sys.modules['locust'] = type(sys)('locust')"
    assert "1 passed in" in run_pytest([locust], {"test_it.py": USES_LOCUST}, first=imported)


@pytest.mark.parametrize(
    ("pyproject", "loads"),
    [
        ('[project]\r\ndependencies = ["Locust>=2"]', True),
        ('[project.optional-dependencies]\nload = ["locust[otel]"]', True),
        ('[dependency-groups]\ndev = [{include-group = "load"}]\nload = ["locust"]', True),
        ('[project]\ndependencies = ["locust-stubs", "pytest-spot-chaos"]', False),
        ("project = 1", False),
    ],
)
def test_a_project_that_depends_on_locust_has_its_plugin(run_pytest, locust, pyproject, loads):
    output = run_pytest([locust], {"test_it.py": USES_LOCUST, "pyproject.toml": pyproject})
    assert ("1 passed in" if loads else "unrecognized arguments: --host") in output


@pytest.mark.parametrize("frozen", [False, True])
def test_who_installed_locust_by_name_has_its_plugin(run_pytest, tmp_path, frozen):
    folder = distribution(tmp_path / "pip", "locust", "locust = pytest_locust.plugin", requested=True)
    distribution(folder, "ConfigArgParse", requested=frozen)
    output = run_pytest([folder], {"test_it.py": USES_LOCUST})
    assert ("unrecognized arguments: --host" if frozen else "1 passed in") in output

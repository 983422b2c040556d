"""The package as users install it. `make installs` builds the environments."""

import os
import shutil
import subprocess

import pytest

from support.drills import ROOT, sh
from support.plugin_order import ADDS_HOST, USES_HOST, plugins_before_ours

EXAMPLE = """
def test_survives_a_reclaim(spot):
    app = spot.deploy("k8s/")
    with app.load(path="/tasks", in_flight=800):
        result = spot.reclaim(app, window=120)
    result.assert_drained()
"""


@pytest.mark.alone
@pytest.mark.parametrize("environment", ["from-wheel", pytest.param("from-git", marks=pytest.mark.slow)])
def test_the_readmes_example_runs_outside_the_checkout(tmp_path, environment):
    assert EXAMPLE.strip() in (ROOT / "README.md").read_text()
    shutil.copytree(ROOT / "workloads/gateway/k8s", tmp_path / "k8s")
    (tmp_path / "test_spot.py").write_text(EXAMPLE)
    output = sh(
        ROOT / ".tools" / environment / "bin/pytest", "--spot-eviction-delay=0", "--spot-window=45", cwd=tmp_path
    )

    assert "1 passed" in output
    (history,) = tmp_path.glob("spot-chaos-out/*/history.jsonl")
    assert '"window":45.0' in history.read_text()


def passes_with_the_wheel(folder, *arguments, path=()):
    done = subprocess.run(
        [ROOT / ".tools/from-wheel/bin/pytest", "-W", "error", "--host", "db.example", *arguments],
        env={"PYTHONPATH": os.pathsep.join(map(str, path))},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "1 passed in" in done.stdout, done.stdout + done.stderr


def test_a_suite_whose_conftest_adds_host_runs_as_before(tmp_path):
    (tmp_path / "conftest.py").write_text(ADDS_HOST)
    (tmp_path / "test_it.py").write_text(USES_HOST)
    passes_with_the_wheel(tmp_path)


def test_so_does_one_whose_plugin_adds_host_and_is_found_before_ours(tmp_path):
    (tmp_path / "test_it.py").write_text(USES_HOST)
    passes_with_the_wheel(tmp_path, "test_it.py", path=plugins_before_ours(tmp_path))


def test_locusts_plugin_is_there_for_the_asking(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_it(session):\n    assert session.base_url == 'db.example'")
    passes_with_the_wheel(tmp_path, "-p", "locust", "-W", "ignore")

"""The package as users install it. `make installs` builds the environments."""

import shutil

import pytest

from support.drills import ROOT, sh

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

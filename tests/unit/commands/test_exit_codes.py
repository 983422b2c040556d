"""Exit code 1 means that the service failed, and nothing else may give it."""

import pytest
from click.testing import CliRunner

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput
from spot_chaos.cli import main
from spot_chaos.cluster.choice import open_cluster
from support.manifests import WEB_YAML

pytestmark = pytest.mark.usefixtures("programs")


def test_a_harness_crash_is_not_exit_1(tmp_path, monkeypatch):
    def full(*a, **k):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("spot_chaos.commands.run.open_cluster", full)
    (tmp_path / "web.yaml").write_text(WEB_YAML)
    assert CliRunner().invoke(main, ["run", str(tmp_path / "web.yaml"), "--out", str(tmp_path / "o")]).exit_code == 3


@pytest.mark.parametrize("case", ["folder", "bad yaml", "bad url"])
def test_bad_staging_input_is_bad_input(tmp_path, case):
    (tmp_path / "config").write_text("clusters: [")
    options = {
        "kubeconfig": tmp_path if case == "folder" else tmp_path / "config",
        "context": "x",
        "url": "http://[::1" if case == "bad url" else "http://staging.test",
        "kill_command": "off {node}",
    }
    with pytest.raises(BadInput):
        open_cluster(options, jobs=1, nodes=1, keep=False)


def test_a_program_that_is_not_executable_is_bad_input(tmp_path):
    (tmp_path / "power-off").write_text("#!/bin/sh\n")
    with pytest.raises(BadInput):
        shell.run(tmp_path / "power-off")

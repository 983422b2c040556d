"""What is refused before any cluster is touched."""

import json
import socket
from contextlib import closing
from pathlib import Path

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.choice import open_cluster
from support.manifests import WEB_YAML, deployment, spot_chaos, write
from support.plans import plan_of

pytestmark = pytest.mark.usefixtures("programs")

FILES = {
    "web.yaml": WEB_YAML,
    "broken.yaml": "kind: [",
    "one.toml": '[[drill]]\nname = "orders"\nmanifests = ["web.yaml"]\n',
    "taken/report.json": "mine",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "project", FILES))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("", "name some manifests"),
        ("missing.yaml", "missing.yaml"),
        ("broken.yaml", "broken.yaml"),
        ("web.yaml one.toml", "not both"),
        ("one.toml one.toml", "two drills are named orders"),
        ("one.toml --drill other", "choose from orders"),
        ("web.yaml --window soon", "window"),
        ("web.yaml --in-flight 5 --rate 5", "exclude each other"),
        ("web.yaml --workload api", "web"),
        ("web.yaml --doomed-pods 3", "doomed_pods is 3"),
        ("web.yaml --marker @proxy:done", "no container 'proxy'"),
        ("web.yaml --waive everything", "everything"),
        ("web.yaml --out taken", "will not replace"),
        ("web.yaml --context staging", "also needs kubeconfig, url, kill-command"),
    ],
)
def test_bad_input_exits_with_2_before_docker_is_asked(project, docker_calls, arguments, problem):
    result = spot_chaos("run", *arguments.split())
    assert (result.exit_code, docker_calls.exists()) == (2, False)
    assert problem in result.stderr
    assert Path("taken/report.json").read_text() == "mine"


def test_good_input_gets_as_far_as_the_engine(project, docker_calls):
    result = spot_chaos("run", "one.toml")
    assert (result.exit_code, docker_calls.read_text()) == (2, "info\n")
    assert "no Docker engine answers" in result.stderr


@pytest.fixture
def staging(tmp_path, monkeypatch):
    """Good options for a cluster that is also the user's current one, and which must hear nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, path = f"http://127.0.0.1:{listener.getsockname()[1]}", tmp_path / "kubeconfig"
        config = {
            "current-context": "staging",
            "contexts": [{"name": "staging", "context": {"cluster": "staging"}}],
            "clusters": [{"name": "staging", "cluster": {"server": url}}],
        }
        path.write_text(json.dumps(config))
        monkeypatch.setenv("KUBECONFIG", str(path))
        yield {"kubeconfig": path, "context": "staging", "url": url, "kill_command": "power-off {node}"}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def opened(options):
    return closing(open_cluster(options, jobs=1, nodes=1, keep=False))


@pytest.mark.parametrize("name", ["kubeconfig", "context", "url", "kill_command"])
def test_no_staging_option_has_a_default(staging, name):
    del staging[name]
    with pytest.raises(BadInput, match=f"also needs {name.replace('_', '-')}: none has a default"):
        opened(staging)


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        ("context", "", "cannot be empty"),
        ("context", "production", "production"),
        ("kubeconfig", "no-such-file", "no-such-file"),
        ("kill_command", "", "cannot be empty"),
        ("kill_command", "power-off --all", "kill command must hold {node}"),
        ("kill_command", "power-off '{node}", "kill command: No closing quotation"),
        ("restore_command", "power-on", "restore command must hold {node}"),
        ("url", "staging.test", "a scheme, a host and a port"),
        ("url", "https://staging.test/orders", "--path gives the rest"),
        ("url", "https://staging.test?key=1", "--path gives the rest"),
    ],
)
def test_a_bad_staging_option_is_named(staging, name, value, problem):
    with pytest.raises(BadInput, match=problem):
        opened(staging | {name: value})


def test_a_staging_cluster_refuses_a_handler_that_could_not_hear_the_notice(staging, tmp_path, recorder):
    plan = plan_of(tmp_path, deployment(), handler="none")
    with opened(staging) as cluster, pytest.raises(BadInput, match="use the built-in handler"):
        cluster.lease(plan, recorder)

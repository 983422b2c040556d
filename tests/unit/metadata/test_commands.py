import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import psutil
import pytest
import yaml
from click.testing import CliRunner

from spot_chaos.cli import main
from support.cloud import SPOT_CHAOS, client, running

DEPLOY = Path(__file__).parents[3] / "deploy"


def listens_on(command):
    return {link.laddr.ip for link in psutil.Process(command.process.pid).net_connections() if link.status == "LISTEN"}


def test_metadata_is_flipped_by_hand():
    with running(SPOT_CHAOS, "metadata", "--cloud", "Tencent", "--node", "spot-1") as command:
        with client(command.says(r"tencent metadata at (\S+)")[1]) as http:
            statuses = []
            for method in ("GET", "POST", "DELETE"):
                http.request(method, "/spot-chaos/notice")
                statuses.append(http.get("/latest/meta-data/spot/termination-time").status_code)
            assert statuses == [404, 200, 404]
            assert http.get("/latest/meta-data/instance-name").text == "spot-1"
        assert listens_on(command) == {"127.0.0.1"}
        assert command.stop() == 0


@pytest.mark.parametrize(
    ("flags", "status"), [("--cloud=alibaba", 200), ("--cloud=alibaba --require-token", 403), ("--cloud=aws", 401)]
)
def test_metadata_demands_a_token_as_the_cloud_does_or_as_asked(flags, status):
    with running(SPOT_CHAOS, "metadata", *flags.split()) as command, client(command.says(r"at (\S+)")[1]) as http:
        assert http.get("/latest/meta-data/instance-id").status_code == status


def test_metadata_publishes_by_itself():
    flags = ("--cloud=aws", "--notice-after=0", "--window=1h", "--allow-tokenless")
    with running(SPOT_CHAOS, "metadata", *flags) as command, client(command.says(r"at (\S+)")[1]) as http:
        deadline = command.says(r"deadline (\S+)")[1]
        assert http.get("/latest/meta-data/spot/termination-time").text == deadline
        issued = http.get("/latest/meta-data/events/recommendations/rebalance").json()["noticeTime"]
    assert (datetime.fromisoformat(deadline) - datetime.fromisoformat(issued)).total_seconds() == 3600


def test_watch_exports_the_notice_on_loopback(server):
    with running(
        SPOT_CHAOS, "watch", "--cloud=azure", f"--endpoint={server.use('azure').url()}", "--port=0"
    ) as command:
        with client(command.says(r"metrics at (\S+)/metrics")[1]) as http:
            command.says("^no notice")
            server.notice()
            command.says("being reclaimed")
            server.use("generic")
            command.says("cannot read: GET /metadata/scheduledevents.* answered 404")
            samples = [line for line in http.get("/metrics").text.splitlines() if not line.startswith("#")]
        assert samples == ["node_spot_metadata_readable 0.0", "node_spot_termination_signal 1.0"]
        assert listens_on(command) == {"127.0.0.1"}
        assert command.stop() == 0


def test_the_daemonsets_arguments_start_watch(server):
    [container] = yaml.safe_load((DEPLOY / "daemonset.yaml").read_text())["spec"]["template"]["spec"]["containers"]
    values = {"CLOUD": "aws", "ENDPOINT": server.use("aws").url(), "NODE_NAME": "spot-1", "POD_IP": "127.0.0.1"}
    assert {variable["name"] for variable in container["env"]} == set(values)
    args = [re.sub(r"\$\((\w+)\)", lambda name: values[name[1]], arg) for arg in container["args"]]
    assert f"--port={container['ports'][0]['containerPort']}" in args
    server.notice()
    with running(SPOT_CHAOS, "watch", *args, "--port=0") as command, client(command.says(r"at (\S+)/")[1]) as http:
        command.says("being reclaimed")
        assert 'node_spot_termination_signal{node="spot-1"} 1.0' in http.get("/metrics").text


def test_watch_imports_no_dependency_that_its_image_lacks():
    code = "import sys, spot_chaos.cli, spot_chaos.commands.watch, spot_chaos.metadata.exporter; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "httpx" in imported
    assert not imported & {"aiohttp", "filelock", "jinja2", "kubernetes", "psutil", "pydantic", "pytest", "yaml"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("metadata --cloud ec2", "unknown cloud 'ec2'"),
        ("metadata --notice-after soon", "'soon' is not a duration"),
        ("metadata --port {port}", "cannot listen"),
        ("watch --cloud aws --port 0", "Missing option '--endpoint'"),
        ("watch --cloud ec2 --port 0 --endpoint {url}", "unknown cloud 'ec2'"),
        ("watch --cloud aws --port 0 --endpoint {url}/latest", "must be http://HOST"),
        ("watch --cloud generic --port {port} --endpoint {url}", "cannot listen"),
    ],
)
def test_bad_input_exits_with_2(server, args, message):
    result = CliRunner().invoke(main, args.format(port=server.port(), url=server.url()))
    assert result.exit_code == 2
    assert message in result.stderr

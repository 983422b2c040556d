"""Real clients against the fake: botocore, google-auth and Prometheus. No cluster is needed."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml

from spot_chaos.metadata.server import MetadataServer
from support.cloud import PATIENCE_S, SPOT_CHAOS, client, eventually, running

ALERTS = Path(__file__).parents[2] / "deploy/alerts.yaml"

# Each script checks where its client points before it sends anything.
BOTOCORE = """
import os, botocore.session, botocore.utils
session = botocore.session.Session()
region_fetcher = botocore.utils.IMDSRegionProvider(session)._get_fetcher()
assert region_fetcher.get_base_url() == os.environ["SPOT_CHAOS_METADATA_URL"]
print(region_fetcher.retrieve_region())
token = region_fetcher._fetch_metadata_token()
reply = region_fetcher._get_request("latest/meta-data/spot/instance-action", lambda reply: False, token)
print(reply.status_code, reply.text)
"""
GOOGLE_AUTH = """
import os
from google.auth.compute_engine import _metadata
from google.auth.transport.requests import Request
url = os.environ["SPOT_CHAOS_METADATA_URL"]
assert _metadata._get_metadata_ip_root(False) == url and _metadata._get_metadata_root(False).startswith(url + "/")
request = Request()
print(_metadata.ping(request), _metadata.get_project_id(request), _metadata.get(request, "instance/preempted"))
print(_metadata.get(request, "instance/preempted", params={"wait_for_change": "true", "last_etag": "0"}))
"""


def run_client(script, server, **variables):
    """In a process of its own, as these clients read their endpoints on import. It inherits no proxy or credentials."""
    env = server.env() | variables
    return subprocess.check_output([sys.executable, "-c", script], env=env, text=True, timeout=PATIENCE_S).splitlines()


def test_botocore_reads_the_notice_with_imdsv2():
    settings = {
        "AWS_EC2_METADATA_V1_DISABLED": "true",
        "AWS_METADATA_SERVICE_TIMEOUT": str(PATIENCE_S),
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    with MetadataServer("aws") as server:
        assert run_client(BOTOCORE, server, **settings) == ["us-east-1", "404 Not Found"]
        deadline = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(server.notice()))
        status, body = run_client(BOTOCORE, server, **settings)[1].split(" ", 1)
    assert (status, json.loads(body)) == ("200", {"action": "terminate", "time": deadline})
    assert [(read.method, read.status) for read in server.reads[-2:]] == [("PUT", 200), ("GET", 200)]


@pytest.mark.slow
def test_google_auth_detects_the_platform_and_reads_the_notice():
    settings = {"GCE_METADATA_MTLS_MODE": "none", "GCE_METADATA_TIMEOUT": str(PATIENCE_S)}
    with MetadataServer("gcp") as server:
        assert run_client(GOOGLE_AUTH, server, **settings) == ["True spot-chaos FALSE", "FALSE"]
        server.notice()
        assert run_client(GOOGLE_AUTH, server, **settings) == ["True spot-chaos TRUE", "TRUE"]
    assert server.reads[0].path == "/"


@pytest.fixture
def watched():
    """An aws node, and the address of its `spot-chaos watch`."""
    with (
        MetadataServer("aws") as server,
        running(SPOT_CHAOS, "watch", "--cloud=aws", f"--endpoint={server.url()}", "--port=0", "--node=spot-1") as watch,
    ):
        yield server, watch.says(r"metrics at http://(\S+)/metrics")[1]


@pytest.fixture
def prometheus(watched, tmp_path):
    program = shutil.which("prometheus")
    assert program, "prometheus is not on PATH: install it from conda-forge, or from your system's packages"
    job = {"job_name": "spot-watch", "scrape_interval": "1s", "static_configs": [{"targets": [watched[1]]}]}
    config = tmp_path / "prometheus.yaml"
    config.write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "scrape_configs": [job]}))
    flags = (f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'data'}", "--web.listen-address=127.0.0.1:0")
    with running(program, *flags) as started:
        started.says("Server is ready to receive web requests")
        links = psutil.Process(started.process.pid).net_connections()
        [port] = (link.laddr.port for link in links if link.status == psutil.CONN_LISTEN)
        with client(f"http://127.0.0.1:{port}/api/v1") as api:
            yield api


@pytest.mark.slow
def test_prometheus_fires_the_alert_and_tells_it_from_an_unreadable_endpoint(watched, prometheus):
    server, _ = watched

    def alert(name):
        alerts = prometheus.get("/alerts").json()["data"]["alerts"]
        return next((alert for alert in alerts if alert["labels"]["alertname"] == name), None)

    def signal_is_zero():
        return prometheus.get("/query", params={"query": "node_spot_termination_signal == 0"}).json()["data"]["result"]

    eventually(signal_is_zero, "the first scrape")
    server.use("generic")
    assert eventually(lambda: alert("SpotMetadataUnreadable"), "the unreadable alert")["state"] == "pending"
    assert not signal_is_zero()
    assert not alert("SpotTerminationImminent")
    server.use("aws")
    eventually(lambda: not alert("SpotMetadataUnreadable"), "the endpoint to be read again")

    flipped = time.monotonic()
    server.notice()
    fired = eventually(lambda: alert("SpotTerminationImminent"), "the alert")
    print(f"the alert fired {time.monotonic() - flipped:.2f} s after the notice")
    assert (fired["state"], fired["annotations"]["summary"]) == ("firing", "Spot node spot-1 is being reclaimed")

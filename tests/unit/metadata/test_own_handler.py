"""The handler that the cluster tests deploy, as far as it can be tried without a cluster."""

import runpy
import subprocess
import sys
from pathlib import Path

from support.cloud import running

SCRIPT = Path(__file__).parents[2] / "e2e/handler/handler.py"


def test_it_has_no_default_endpoint():
    result = subprocess.run([sys.executable, SCRIPT], env={}, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (1, "SPOT_CHAOS_METADATA_URL is not set\n")


def test_without_its_token_it_misses_the_notice(server):
    server.use("aws").notice()
    with running(sys.executable, "-u", SCRIPT, env=server.env() | {"USE_TOKEN": "false"}) as handler:
        handler.says("instance-action: 401")
    assert not any(read.noticed for read in server.reads)


def test_with_its_token_it_sees_the_notice(server):
    notice_status = runpy.run_path(SCRIPT)["notice_status"]
    assert notice_status(server.use("aws").url(), use_token=True) == 404
    server.notice()
    assert notice_status(server.url(), use_token=True) == 200


def test_it_cordons_and_then_evicts_only_what_can_move():
    pods = [
        {"name": "app", "namespace": "drill", "ownerReferences": [{"kind": "ReplicaSet"}]},
        {"name": "agent", "namespace": "drill", "ownerReferences": [{"kind": "DaemonSet"}]},
        {"name": "static", "namespace": "kube-system", "ownerReferences": [{"kind": "Node"}]},
        {"name": "leaving", "namespace": "drill", "deletionTimestamp": "2020-01-01T00:00:00Z"},
    ]
    calls = []

    def api(method, path, body=None):
        calls.append(f"{method} {path}")
        return {"items": [{"metadata": pod} for pod in pods]}

    runpy.run_path(SCRIPT)["drain"]("spot-1", api)
    assert calls == [
        "PATCH /api/v1/nodes/spot-1",
        "GET /api/v1/pods?fieldSelector=spec.nodeName%3Dspot-1",
        "POST /api/v1/namespaces/drill/pods/app/eviction",
    ]

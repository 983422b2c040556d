"""Each service of workloads/cases gets its right verdict and first finding, and none of its secrets is written."""

import tomllib

import pytest

from spot_chaos.scenario.model import Scenario
from support.drills import WORKLOADS, objects, write

CASES = tomllib.loads((WORKLOADS / "cases/cases.toml").read_text())
IN_EVERY_RUN = ("node-healthy", "downloads-cut-short")


def scenario(name, folder):
    case = CASES[name]
    container = {
        "image": "spot-chaos/cases:dev",
        "command": case["command"],
        "readinessProbe": {"tcpSocket": {"port": "http"}, "periodSeconds": 1},
    }
    changes = {"replicas": case.get("replicas", 2), "prestop": case.get("prestop", 3), "grace": case.get("grace", 30)}
    workload, service = objects(container=container, **changes, **case.get("env", {}))
    # One of the services calls its peers at app:8080.
    service["metadata"]["name"] = "app"
    service["spec"]["ports"][0]["port"] = 8080
    manifests = [write(folder, [workload, service])]
    return Scenario.of({"name": name, "manifests": manifests, "eviction_delay": 0, **case.get("options", {})})


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in IN_EVERY_RUN else pytest.mark.slow) for name in CASES]
)
def test_a_case_is_judged_rightly(spot, tmp_path, name):
    case = CASES[name]
    result = spot.run(scenario(name, tmp_path))
    assert result.verdict in case["verdict"], str(result)
    if "cause" in case:
        assert result.findings[0].kind in case["cause"], str(result)

    written = {path.name: path.read_bytes() for path in result.folder.rglob("*") if path.is_file()}
    assert "history.jsonl" in written
    written["the terminal"] = str(result).encode()
    for secret in case.get("secrets", []):
        assert [where for where, content in written.items() if secret.encode() in content] == []

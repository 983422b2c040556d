"""`run --all`: many workloads in one reclaim, each with a verdict of its own."""

import json

import pytest

from support.drills import QUICK, cli, events, named, objects, report, write

pytestmark = pytest.mark.alone
slow = pytest.mark.slow
FRONT = """
import http.server, signal, threading
from urllib.request import urlopen
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status = 200 if self.path == "/ready" else urlopen(f"http://back{self.path}", timeout=2).status
        except OSError:
            status = 502
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()
    def log_message(self, *_): pass
class Server(http.server.ThreadingHTTPServer):
    daemon_threads, request_queue_size = False, 512
server = Server(("", 8080), Handler)
signal.signal(15, lambda *_: threading.Thread(target=server.shutdown).start())
server.serve_forever()
server.server_close()
print("shutdown finished")
"""


def outcomes(out):
    return {
        row["name"]: (row["verdict"], row["cause"]) for row in json.loads((out / "index.json").read_text())["drills"]
    }


@slow
def test_each_of_twelve_workloads_gets_its_own_result_from_one_command(tmp_path):
    fleet = {f"healthy-{number}": objects() for number in range(9)}
    fleet |= {"abrupt": objects(GRACEFUL="false"), "hasty": objects(prestop=0, ACCEPT_SECONDS=0)}
    fleet |= {"missing": objects(container={"image": "spot-chaos/never-built:dev", "imagePullPolicy": "Never"})}
    manifests = write(tmp_path, [one for name, documents in fleet.items() for one in named(name, documents)])
    run = cli("run", manifests, "--all", *QUICK, "--out", (out := tmp_path / "out"))

    odd = {"abrupt": ("fail", "no-drain"), "hasty": ("fail", "endpoint-race"), "missing": ("bad-input", None)}
    assert outcomes(out) == dict.fromkeys(fleet, ("pass", None)) | odd, run.stdout + run.stderr
    assert run.returncode == 1
    assert {event["pod"].rsplit("-", 2)[0] for event in events(out / "abrupt", "log")} == {"abrupt"}
    assert len({report(out / f"healthy-{number}")["noticed_at"] for number in range(9)}) < 9


@slow
def test_a_caller_is_not_blamed_for_the_service_that_went_down_with_it(spot, tmp_path):
    front = named("front", objects(container={"command": ["python3", "-uc", FRONT]}))
    back = named("back", objects(replicas=1, prestop=0, GRACEFUL="false"))
    fleet = spot.run_all(write(tmp_path, [*front, *back]), path="/work?ms=300", eviction_delay=0)

    assert fleet.verdicts == {"front": "pass", "back": "fail"}, str(fleet)
    assert "apart from Deployment/back, which it calls" in "\n".join(fleet["front"].report.alterations)
    with pytest.raises(AssertionError, match="back: fail"):
        fleet.assert_drained()


def test_a_scenario_file_has_one_workloads_options_and_the_rest_get_their_probes(tmp_path):
    elsewhere = named("probed", objects())
    for one in elsewhere:
        one["metadata"]["namespace"] = "shop"
    refused = named("refused", objects())
    refused[1]["spec"]["ports"][0]["name"] = "Not a name"
    cache = named("cache", objects(replicas=0, container={"image": "redis:8"}))
    write(tmp_path, [*named("orders", objects()), *elsewhere, *refused, *cache])
    (tmp_path / "spot-chaos.toml").write_text(
        'manifests = "manifests.yaml"\nall = true\neviction_delay = 0\n'
        '[[drill]]\nname = "orders"\nworkload = "orders"\npath = "/work?ms=300"'
    )
    run, out = cli("run", cwd=tmp_path), tmp_path / "spot-chaos-out"

    verdicts = {name: verdict for name, (verdict, _) in outcomes(out).items()}
    assert verdicts == {"orders": "pass", "probed": "pass", "refused": "bad-input", "cache": "skipped"}, run.stderr
    assert "real-requests" in report(out / "probed")["not_checked"]
    assert "real-requests" not in report(out / "orders")["not_checked"]

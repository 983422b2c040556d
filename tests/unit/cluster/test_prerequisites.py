import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster import kind_program
from spot_chaos.cluster.checkup import at_least, check_machine
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.engine import Engine, cache_folder
from spot_chaos.cluster.few_cores import savings_on
from spot_chaos.cluster.images import full_name
from spot_chaos.cluster.node import KindNode
from support.manifests import spot_chaos

pytestmark = pytest.mark.usefixtures("programs")

PROGRAM = b"#!/bin/sh\necho kind\n"
CHECKSUM = hashlib.sha256(PROGRAM).hexdigest()


class Releases(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/kind": 302, "/asset": 200}.get(self.path, 404))
        self.send_header("Location", "/asset")
        self.end_headers()
        self.wfile.write(PROGRAM)

    def log_message(self, *_):
        pass


@pytest.fixture
def releases(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Releases) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_follows_the_redirect_and_is_found_from_then_on(releases):
    destination = cache_folder() / f"kind-{kind_program.VERSION}"
    assert kind_program.installed_kind() is None
    assert kind_program.download(f"{releases}/kind", CHECKSUM, destination) == destination
    assert (destination.read_bytes(), os.access(destination, os.X_OK)) == (PROGRAM, True)
    assert list(cache_folder().iterdir()) == [destination]
    assert kind_program.installed_kind() == destination


@pytest.mark.parametrize(
    ("path", "checksum", "problem"), [("kind", "0" * 64, "pinned checksum"), ("gone", CHECKSUM, "cannot download")]
)
def test_a_bad_download_leaves_nothing(releases, path, checksum, problem):
    with pytest.raises(BadInput, match=f"(?s){problem}.*install kind on PATH"):
        kind_program.download(f"{releases}/{path}", checksum, cache_folder() / "kind")
    assert not cache_folder().exists()


@pytest.mark.parametrize(
    ("image", "stored"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("nginx:1.27", "docker.io/library/nginx:1.27"),
        ("my.app:1", "docker.io/library/my.app:1"),
        ("shop/web", "docker.io/shop/web:latest"),
        ("docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("docker.io/library/nginx:1", "docker.io/library/nginx:1"),
        ("localhost/web", "localhost/web:latest"),
        ("registry:5000/web", "registry:5000/web:latest"),
        ("images.test/team/shop/web:2", "images.test/team/shop/web:2"),
    ],
)
def test_an_images_name_is_completed_as_containerd_does(image, stored):
    assert full_name(image) == full_name(stored) == stored


@pytest.mark.parametrize(("value", "state"), [(1, "problem"), (2, "warning"), (3.9, "warning"), (4, "ok")])
def test_a_limit_has_a_least_and_an_advised_value(value, state):
    assert at_least("memory", value, (2, 4), "add some").state == state


def test_without_docker_the_other_checks_are_still_made(install):
    install("kind", "echo kind v0.24.0")
    checks = {check.subject: check for check in check_machine()}
    assert (checks["kind"].state, checks["Docker engine"].state) == ("ok", "problem")
    assert "docker is not on PATH" in checks["Docker engine"].finding
    assert "open files" in checks


def test_doctor_names_the_remedy_for_an_engine_that_is_down(docker_calls, install):
    install("kind", "echo kind v0.33.0")
    result = spot_chaos("doctor")
    assert result.exit_code == 2
    assert "ok      kind: kind v0.33.0\n" in result.stdout
    assert "problem Docker engine: no Docker engine answers" in result.stdout
    assert "Install or start Docker" in result.stdout
    assert docker_calls.read_text() == "info\n"


@pytest.mark.parametrize("answer", ["kind v0.23.0 go1.22.2 linux/amd64", "kind v0.9.0", "something else"])
def test_a_kind_that_is_too_old_stops_drills_and_doctor_alike(install, answer):
    install("kind", f"echo {answer}")
    with pytest.raises(BadInput, match=r"need kind 0\.24 or later"):
        kind_program.find_kind()
    assert {check.subject: check.state for check in check_machine()}["kind"] == "problem"


def test_doctor_fails_where_kind_can_be_neither_found_nor_downloaded(releases, monkeypatch):
    monkeypatch.setattr(kind_program, "RELEASE", f"{releases}/gone")
    (check,) = (check for check in check_machine() if check.subject == "kind")
    assert (check.state, "cannot download" in check.finding) == ("problem", True)


@pytest.mark.parametrize(("cores", "named", "used"), [(2, None, 3), (4, None, 0), (2, "", 0), (8, "go,shares", 2)])
def test_only_a_small_machine_gets_the_settings_that_save_cpu(monkeypatch, cores, named, used):
    monkeypatch.delenv("SPOT_CHAOS_SAVINGS", raising=False)
    if named is not None:
        monkeypatch.setenv("SPOT_CHAOS_SAVINGS", named)
    assert len(savings_on(Engine("id", False, 2, 1 << 33, cores))) == used


def test_the_cpus_of_the_engines_virtual_machine_count(install):
    """Its counters are those of /proc/stat: user, nice, system, idle, iowait and so on."""
    install("docker", "echo cpu 100 0 100 800 0 0 0 0 0 0")
    meter = CpuMeter(KindNode("node", "id", "network", "", True))
    meter.busy()
    install("docker", "echo cpu 250 0 150 800 0 0 0 0 0 0")
    assert meter.busy() == 1

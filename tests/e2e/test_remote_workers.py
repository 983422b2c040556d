"""Load workers on other "machines": network namespaces that the test makes, with no route out. Needs root."""

import os
import secrets
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from spot_chaos._util.errors import Inconclusive
from spot_chaos.load import process
from support.load import Server, eventually, free_port, loading

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="network namespaces need root")

SKEWED = "import time; now = time.time; time.time = lambda: now() + {}; from spot_chaos.cli import main; main()"
LOCUSTFILE = """
from locust import FastHttpUser, constant, task
class Remote(FastHttpUser):
    wait_time = constant(0.1)
    @task
    def get(self):
        self.client.get("/from-the-file")
"""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, timeout=30)


class Network:
    """A bridge in the range for benchmarks, which holds this machine's address."""

    def __init__(self, stack):
        self._stack = stack
        self._bridge = f"sc{secrets.token_hex(4)}"
        self._prefix = f"198.18.{secrets.randbelow(256)}"
        self._machines = 1
        self.address = f"{self._prefix}.1"
        self.master = f"{self.address}:{free_port()}"
        ip(f"link add {self._bridge} up type bridge")
        stack.callback(ip, f"link delete {self._bridge}")
        ip(f"address add {self.address}/24 dev {self._bridge}")

    def worker(self, skew_s=0):
        """The process, and the name of its cable. Both the namespace and the cable go when it ends."""
        self._machines += 1
        cable = f"{self._bridge}-{self._machines}"
        inside = (
            f'echo; read go; ip address add {self._prefix}.{self._machines}/24 dev eth0; ip link set eth0 up; exec "$@"'
        )
        command = [sys.executable, "-c", SKEWED.format(skew_s), "worker", "--master", self.master]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        worker = self._stack.enter_context(
            subprocess.Popen(["unshare", "--net", "sh", "-ec", inside, "sh", *command], text=True, **pipes)
        )
        self._stack.callback(worker.kill)
        worker.stdout.readline()
        ip(f"link add {cable} up master {self._bridge} type veth peer name eth0 netns {worker.pid}")
        print(file=worker.stdin, flush=True)
        return worker, cable


@pytest.fixture
def network():
    with ExitStack() as stack:
        yield Network(stack)


@pytest.fixture
def server(network):
    with Server(host=network.address) as server:
        yield server


@pytest.fixture
def load(tmp_path):
    with loading(tmp_path) as load:
        yield load


def test_workers_with_wrong_clocks_fill_one_ledger_on_the_drills_clock(network, server, load, tmp_path):
    (tmp_path / "locustfile.py").write_text(LOCUSTFILE)
    before = time.time()
    load.start(server.url, remote_workers=2, load_bind=network.master, locustfile=tmp_path / "locustfile.py")
    workers = [network.worker(skew_s)[0] for skew_s in (5000, -5000)]
    load.run.wait_steady()
    surplus, _ = network.worker()
    assert surplus.wait(60) == 3
    assert "has all its workers" in surplus.stderr.read()
    ends = load.finish()

    assert {end["src"] for end in ends} == {"load/0", "load/1", "load/2"}
    assert Counter(end["port"] for end in ends) == Counter(arrival.port for arrival in server.arrivals)
    assert {end["error"] for end in ends} == {None}
    assert {arrival.line for arrival in server.arrivals} == {"GET /from-the-file HTTP/1.1"}
    assert len({arrival.writer.get_extra_info("peername")[0] for arrival in server.arrivals}) == 3
    assert all(before < end["began"] <= end["t"] < time.time() for end in ends)
    assert [worker.wait(60) for worker in workers] == [0, 0]


def test_a_worker_that_is_cut_off_is_trouble(network, server, load, monkeypatch):
    load.start(server.url, remote_workers=1, load_bind=network.master)
    _, cable = network.worker()
    load.run.wait_steady()
    ip(f"link set {cable} down")
    monkeypatch.setattr(process, "SILENCE_S", 3)
    with pytest.raises(Inconclusive, match=r"load worker \d has been silent"):
        load.run.finish()
    assert load.events("end") == []


def test_a_worker_ends_when_the_drill_is_killed(network, server, load):
    load.start(server.url, remote_workers=1, load_bind=network.master)
    worker, _ = network.worker()
    eventually(lambda: server.arrivals)
    load.run.close()
    assert worker.wait(60) == 3
    assert "the drill went away" in worker.stderr.read()


def test_a_worker_that_never_comes_is_named(network, server, load, monkeypatch):
    load.start(server.url, remote_workers=1, load_bind=network.master)
    monkeypatch.setattr(process, "JOIN_S", 1)
    with pytest.raises(Inconclusive, match="all 2 load workers to connect"):
        load.run.wait_steady()
    assert server.connections == 0

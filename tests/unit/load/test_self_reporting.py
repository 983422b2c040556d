"""Users of a locustfile that bring their own client."""

from collections import Counter

import pytest

from support.load import eventually

USERS = """
import socket
from urllib.parse import urlsplit
from locust import SequentialTaskSet, User, task
from locust.clients import HttpSession

def call(user, path):
    with user.environment.events.request.measure("raw", path):
        with socket.create_connection(("127.0.0.1", urlsplit(user.host).port)) as sock:
            sock.sendall(f"GET {path} HTTP/1.1\\r\\n\\r\\n".encode())
            if b" 200 " not in sock.recv(1000):
                raise OSError("hunter22")

class Steps(SequentialTaskSet):
    @task
    def own(self):
        call(self.user, "/ok")
        call(self.user, "/bad")

    @task
    def http(self):
        HttpSession(self.user.host, self.user.environment.events.request, self.user).get("/http")

class Own(User):
    tasks = [Steps]
"""


@pytest.fixture
def locustfile(tmp_path):
    (tmp_path / "users.py").write_text(USERS)
    return tmp_path / "users.py"


def test_each_report_is_one_request_and_so_is_each_of_locusts_own(load, server, locustfile):
    server.script = lambda arrival: arrival.answer(500 if "/bad" in arrival.line else 200)
    load.start(server.url, locustfile=locustfile, in_flight=2)
    server.wait_for(9)
    ends = load.finish()

    outcomes = {"/ok": (None, False), "/bad": ("reported", False), "/http": (None, True)}
    arrived = Counter(outcomes[arrival.line.split()[1]] for arrival in server.arrivals)
    assert Counter((end["error"], "port" in end) for end in ends) == arrived
    assert len(arrived) == 3
    assert "hunter22" not in load.path.read_text()


def test_a_call_that_hangs_is_never_reported_and_yet_is_lost(load, server, locustfile, short_quiet):
    locustfile.write_text(USERS.replace("tasks = [Steps]", "tasks = [lambda user: call(user, '/ok')]"))
    load.start(server.url, locustfile=locustfile, in_flight=2, timeout=1)
    load.run.wait_steady()
    ignored = []
    server.script = ignored.append
    eventually(lambda: len(ignored) == 2)
    ends = load.finish()

    assert [end["error"] for end in ends[-2:]] == ["timeout"] * 2
    assert len(ends) == len(server.arrivals)
    assert load.events("steady")[-1]["self_reported"]

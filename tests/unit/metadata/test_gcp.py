import queue
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from spot_chaos.metadata.machine import Machine
from support.cloud import PATIENCE_S

PREEMPTED = "/computeMetadata/v1/instance/preempted"


@pytest.fixture(autouse=True)
def _gcp(server, http):
    server.use("gcp")
    http.headers["Metadata-Flavor"] = "Google"


@pytest.fixture
def next_wait(monkeypatch):
    """Blocks until a long poll starts or stops waiting, and says which."""
    steps, until = queue.Queue(), Machine.until

    async def observed(machine, holds):
        steps.put("started")
        try:
            await until(machine, holds)
        finally:
            steps.put("stopped")

    monkeypatch.setattr(Machine, "until", observed)
    return lambda: steps.get(timeout=PATIENCE_S)


@pytest.fixture
def long_poll(server, http, next_wait):
    def start(query=""):
        reply = pool.submit(http.get, f"{PREEMPTED}?wait_for_change=true{query}")
        assert next_wait() == "started"
        return reply

    with ThreadPoolExecutor() as pool:
        yield start
        server.close()


def test_the_value_and_its_etag_flip(server, http):
    before = http.get(PREEMPTED)
    server.notice()
    after = http.get(PREEMPTED)
    assert (before.text, after.text) == ("FALSE", "TRUE")
    assert before.headers["ETag"] != after.headers["ETag"]
    assert after.headers["Metadata-Flavor"] == "Google"


def test_the_flavor_header_is_required_except_at_the_root(http):
    assert http.get(PREEMPTED, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403
    del http.headers["Metadata-Flavor"]
    replies = [http.get(PREEMPTED), http.get("/")]
    assert [(reply.status_code, reply.headers["Metadata-Flavor"]) for reply in replies] == [
        (403, "Google"),
        (200, "Google"),
    ]


@pytest.mark.parametrize("with_etag", [False, True])
def test_a_long_poll_ends_at_its_own_nodes_notice(server, http, long_poll, with_etag):
    reply = long_poll(f"&last_etag={http.get(PREEMPTED).headers['ETag']}" if with_etag else "")
    server.notice("other")
    server.notice()
    assert reply.result(PATIENCE_S).text == "TRUE"
    assert server.reads[-1].noticed


def test_a_long_poll_that_starts_after_the_notice_waits_for_the_next_change(server, long_poll):
    server.notice()
    reply = long_poll()
    server.reset()
    assert reply.result(PATIENCE_S).text == "FALSE"


def test_a_stale_etag_returns_at_once(server, http):
    stale = http.get(PREEMPTED).headers["ETag"]
    server.notice()
    assert http.get(PREEMPTED, params={"wait_for_change": "True", "last_etag": stale}).text == "TRUE"


def test_a_timeout_gives_the_current_value(http):
    reply = http.get(f"{PREEMPTED}?wait_for_change=true&timeout_sec=1")
    assert (reply.status_code, reply.text) == (200, "FALSE")
    assert http.get(f"{PREEMPTED}?wait_for_change=true&timeout_sec=soon").status_code == 400
    assert http.get("/computeMetadata/v1/nothing?wait_for_change=true").status_code == 404


def test_closing_cuts_a_long_poll(server, long_poll):
    reply = long_poll()
    server.close()
    assert isinstance(reply.exception(PATIENCE_S), httpx.RemoteProtocolError | httpx.ReadError)


def test_a_poller_that_left_has_not_read_the_notice(server, http, next_wait):
    with socket.create_connection(("127.0.0.1", server.port())) as poller:
        poller.sendall(f"GET {PREEMPTED}?wait_for_change=true HTTP/1.0\r\nMetadata-Flavor: Google\r\n\r\n".encode())
        assert next_wait() == "started"
    assert next_wait() == "stopped"
    server.notice()
    http.get("/")
    assert [read.path for read in server.reads] == ["/"]

"""How each way of failing shows in the ledger, and that nothing is sent unrecorded."""

import resource
import socket
import ssl
import subprocess
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from spot_chaos.load import planning
from support.load import STREAM_HEAD, Server, eventually, expected, free_port, loading, play

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

# What the server does, and what the ledger then says under these keys.
KEYS = ("error", "status", "streaming")
CASES = {
    "ok": (lambda a: a.answer(), (None, 200, None)),
    "redirect": (lambda a: a.answer(302, extra="Location: /elsewhere\r\n"), (None, 302, None)),
    "interim": (lambda a: a.close(b"HTTP/1.1 103 X\r\n\r\nHTTP/1.0 204 X\r\n\r\n"), (None, 204, None)),
    "body until close": (lambda a: a.close(b"HTTP/1.0 200 OK\r\n\r\nbody"), (None, 200, None)),
    "stream that ends": (lambda a: a.close(STREAM_HEAD + b"1\r\nx\r\n0\r\n\r\n"), (None, 200, None)),
    "503": (lambda a: a.answer(503), ("status", 503, None)),
    "close": (lambda a: a.close(), ("closed", None, None)),
    "reset": (lambda a: a.reset(), ("closed", None, None)),
    "only interim": (lambda a: a.close(b"HTTP/1.1 100 X\r\n\r\n"), ("cut", None, None)),
    "cut head": (lambda a: a.close(b"HTTP/1.1 200 OK\r\nContent-"), ("cut", None, None)),
    "cut body": (lambda a: a.close(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"), ("cut", 200, None)),
    "cut chunks": (lambda a: a.close(CHUNKED + b"1\r\nx\r\n"), ("cut", 200, True)),
    "cut stream": (lambda a: a.close(STREAM_HEAD + b"1\r\nx\r\n"), ("cut", 200, True)),
    "not http": (lambda a: a.close(b"SSH-2.0-x\r\n"), ("cut", None, None)),
}
HANGS = {
    "silence": (lambda a: None, ("timeout", None, None)),
    "drip": (lambda a: a.drip(CHUNKED), ("timeout", 200, True)),
    "live stream": (lambda a: a.drip(STREAM_HEAD), (None, 200, True)),
    "silent stream": (lambda a: a.writer.write(STREAM_HEAD), ("cut", 200, True)),
}


def test_each_answer_has_its_class_and_nothing_is_resent_or_followed(load, server):
    assert play(load, server, CASES, KEYS, in_flight=30) == expected(CASES)
    assert {arrival.line for arrival in server.arrivals} == {"GET / HTTP/1.1"}


def test_the_timeout_is_for_the_whole_answer_but_for_a_streams_gaps(load, server, monkeypatch):
    monkeypatch.setattr(planning, "WARM_UP_TIMEOUT_S", 1.5)
    assert play(load, server, HANGS, KEYS, in_flight=4) == expected(HANGS)


def test_expected_statuses_replace_the_default(load, server):
    cases = {"404": (lambda a: a.answer(404), None), "200": (lambda a: a.answer(200), None)}
    assert play(load, server, cases, KEYS, expect_status=404) == {
        "404": {(None, 404, None)},
        "200": {("status", 200, None)},
    }


def test_a_refused_connection_still_names_its_port(load):
    load.start(f"http://127.0.0.1:{free_port()}")
    eventually(lambda: load.events("response"))
    ends = load.finish()
    assert {end["error"] for end in ends} == {"refused"}
    assert all(end["port"] for end in ends)


def test_a_full_backlog_is_a_connect_timeout(load, monkeypatch):
    monkeypatch.setattr(planning, "WARM_UP_TIMEOUT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        load.start(f"http://127.0.0.1:{full.getsockname()[1]}", in_flight=2)
        eventually(lambda: load.events("response"))
        ends = load.finish()
    assert {end["error"] for end in ends} == {"connect-timeout"}
    assert all(end["port"] for end in ends)


def test_running_out_of_files_is_the_clients_own_error(load, server):
    load.start(server.url)
    server.wait_for(1)
    load.process.rlimit(resource.RLIMIT_NOFILE, (3, 3))
    eventually(lambda: any("error" in end for end in load.events("response")))
    assert {end["error"] for end in load.finish()} == {None, "client"}


def test_a_connection_closed_while_idle_is_replaced_unseen(load, server):
    def answer_and_close(arrival):
        arrival.writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)  # one packet
        arrival.answer()
        arrival.writer.write_eof()

    server.script = answer_and_close
    load.start(server.url, rate=50)
    server.wait_for(10)
    ends = load.finish()
    assert {(end["error"], end["opened"]) for end in ends} == {(None, 0)}
    assert len(ends) == len(server.arrivals)


def test_retries_are_really_sent_on_fresh_connections_even_after_stop(load, server):
    server.script = lambda arrival: arrival.close() if arrival.turn or arrival.number % 3 else arrival.answer()
    load.start(server.url, retries=2, retry_delay=0.2, in_flight=20)
    eventually(lambda: any(arrival.turn for arrival in server.arrivals))
    ends = load.finish()

    assert Counter(end["port"] for end in ends) == Counter(arrival.port for arrival in server.arrivals)
    requests = defaultdict(list)
    for end in ends:
        requests[end["id"]].append(end)
    for attempts in requests.values():
        assert [end["attempt"] for end in attempts] == list(range(len(attempts)))
        assert attempts[-1]["error"] is None or len(attempts) == 3
        for before, retry in pairwise(attempts):
            assert (before["error"], retry["opened"]) == ("closed", 0)
            assert retry["began"] - before["t"] > 0.19
    assert any(attempts[0]["opened"] and len(attempts) > 1 for attempts in requests.values())
    assert load.events("load-status")[-1]["lost"] == sum(bool(each[-1]["error"]) for each in requests.values())


@pytest.mark.parametrize("trusted", [True, False])
def test_https_is_verified(tmp_path, monkeypatch, trusted):
    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with Server(ssl=context) as server, loading(tmp_path) as load:
        load.start(server.url, in_flight=2)
        eventually(lambda: len(load.events("response")) > 3)
        ends = load.finish()
    assert {end["error"] for end in ends} == {None if trusted else "refused"}
    assert len(server.arrivals) == (len(ends) if trusted else 0)


def test_each_address_of_a_name_is_tried(load, server, monkeypatch):
    found = [(0, 0, 0, "", (address, server.port)) for address in ("::1", "127.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    load.start(f"http://localhost:{server.port}")
    server.wait_for(1)
    ends = load.finish()
    assert {end["error"] for end in ends} == {None}
    assert {end["port"] for end in ends} == {arrival.port for arrival in server.arrivals}

import itertools
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.metadata import session
from spot_chaos.metadata.reader import NoticeReader, Unreadable
from spot_chaos.scenario.clouds import CLOUDS
from support.cloud import PATIENCE_S


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(session, "TIMEOUT_S", PATIENCE_S)


@pytest.fixture
def read_canned():
    """Read from a server that gives a token and the name `vm-1`, and this answer to all else."""

    class Canned(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = (200, b"vm-1") if "/name?" in self.path else httpd.answer
            self.reply(status, body)

        def do_PUT(self):
            self.reply(200, httpd.token)

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Location", "/elsewhere/name?")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def read(cloud, body, status=200, token=b"token"):
        httpd.answer, httpd.token = (status, body), token
        with NoticeReader(cloud, f"http://127.0.0.1:{httpd.server_port}") as reader:
            return reader.read()

    with ThreadingHTTPServer(("127.0.0.1", 0), Canned) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.005]).start()
        yield read
        httpd.shutdown()


@pytest.mark.parametrize("cloud", CLOUDS)
def test_it_follows_its_own_nodes_notice(server, cloud):
    server.use(cloud).notice("other")
    with NoticeReader(cloud, server.url() + "/") as reader:
        assert reader.read() is False
        server.notice()
        assert reader.read() is True
        server.reset()
        assert reader.read() is False
    assert sum(read.noticed for read in server.reads) == 1


@pytest.mark.parametrize("read_before", [False, True])
@pytest.mark.parametrize(("spoken", "expected"), list(itertools.permutations(CLOUDS, 2)))
def test_another_clouds_endpoint_is_never_taken_for_no_notice(server, spoken, expected, read_before):
    with NoticeReader(expected, server.use(expected).url()) as reader:
        if read_before:
            assert reader.read() is False
        server.use(spoken).notice()
        with pytest.raises(Unreadable, match=r"answered 40\d"):
            reader.read()


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_server_that_has_nothing_is_unreadable(read_canned, cloud):
    with pytest.raises(Unreadable, match="answered 404"):
        read_canned(cloud, b"", 404)


def test_alibabas_normal_mode_is_read_with_no_token(server):
    with NoticeReader("alibaba", server.use("alibaba").url()) as reader:
        assert reader.read() is False
        server.notice()
        assert reader.read() is True
    assert {read.method for read in server.reads} == {"GET"}


def test_aws_without_tokens_is_not_taken_for_alibaba(server):
    server.use("aws", require_token=False).notice()
    with NoticeReader("alibaba", server.url()) as reader, pytest.raises(Unreadable, match="answered 404"):
        reader.read()


@pytest.mark.parametrize(("cloud", "first"), [("aws", []), ("alibaba", ["GET 403"])])
def test_a_token_is_kept_until_it_expires(server, clock, cloud, first):
    with NoticeReader(cloud, server.use(cloud, require_token=True).url()) as reader:
        assert [reader.read(), reader.read()] == [False, False]
        clock.now += 21600
        server.notice()
        assert reader.read()
    assert [f"{read.method} {read.status}" for read in server.reads] == [
        *first,
        *("PUT 200", "GET 404", "GET 200", "GET 404", "GET 200"),
        *("GET 401", "PUT 200", "GET 200"),
    ]


def azure(kind, *resources):
    return json.dumps({"Events": [{"EventType": kind, "Resources": resources}]}).encode()


@pytest.mark.parametrize(
    ("cloud", "body", "expected"),
    [
        ("generic", b"termination=yes\r\n", True),
        ("alibaba", b"", False),
        ("alibaba", b"2015-01-05T18:02:00Z", True),
        ("aws", b'{"action": "stop", "time": "2017-09-18T08:22:00Z"}', True),
        ("azure", azure("Preempt", "vm-0", "VM-1"), True),
        ("azure", azure("Preempt", "vm-10"), False),
        ("azure", azure("Freeze", "vm-1"), False),
        ("tencent", b"2018-08-18 12:05:33\n", True),
    ],
)
def test_answers_that_a_real_cloud_may_give(read_canned, cloud, body, expected):
    assert read_canned(cloud, body) is expected


@pytest.mark.parametrize("cloud", CLOUDS)
def test_nonsense_and_errors_are_unreadable(read_canned, cloud):
    for body in (b"<html>Sign in</html>", b"{}", b"\xff\xfe", b'{"a":' + b"[" * 100_000):
        with pytest.raises(Unreadable, match="not in this cloud's format"):
            read_canned(cloud, body)
    for status in (302, 403, 429, 500):
        with pytest.raises(Unreadable, match=f"answered {status}"):
            read_canned(cloud, b"", status)


def test_a_page_in_place_of_a_token_is_not_quoted(read_canned):
    with pytest.raises(Unreadable, match=r"^PUT /latest/api/token gave an answer that is not in this cloud's format$"):
        read_canned("aws", b"", 404, token=b"<p>\nsecret")


def test_an_oversized_answer_is_refused(read_canned, monkeypatch):
    monkeypatch.setattr(session, "LARGEST_ANSWER", 10)
    with pytest.raises(Unreadable, match="does not end"):
        read_canned("generic", b"termination=not")


def test_a_refusing_or_silent_endpoint_is_unreadable(monkeypatch):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        with NoticeReader("gcp", url) as reader, pytest.raises(Unreadable, match="Connect"):
            reader.read()
        held.listen()
        monkeypatch.setattr(session, "TIMEOUT_S", 0.05)
        with NoticeReader("gcp", url) as reader, pytest.raises(Unreadable, match="Timeout"):
            reader.read()


def test_proxy_variables_divert_nothing(server, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, server.url("proxy"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with NoticeReader("generic", server.url()) as reader:
        reader.read()
    assert [read.node for read in server.reads] == ["node"]


@pytest.mark.parametrize(
    "endpoint",
    [
        *("", "127.0.0.1:80", "https://127.0.0.1", "http://", "http://127.0.0.1:x", "http://127.0.0.1:99999"),
        *("http://a..b", "http://127.0.0.1/latest", "http://127.0.0.1?key=secret", "http://me:secret@127.0.0.1"),
    ],
)
def test_a_bad_endpoint_is_refused_and_not_quoted(endpoint):
    with pytest.raises(BadInput, match="must be http://HOST") as refusal:
        NoticeReader("aws", endpoint)
    assert "secret" not in str(refusal.value)

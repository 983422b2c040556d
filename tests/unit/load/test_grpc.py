import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from h2.errors import ErrorCodes

import support.load
from spot_chaos import BadInput
from spot_chaos.load import warmup
from spot_chaos.load.grpc_schema import GrpcMethod, read_schema
from support.load import eventually, expected, play
from support.protocols import GRPC, LAST_STREAM, Http2Server

ITEM = 'syntax = "proto3";\npackage shop;\nmessage Item { string sku = 1; int32 count = 2; }\n'
QUOTES = """syntax = "proto3";
package shop;
import "shop/item.proto";
import "google/protobuf/duration.proto";
message Ask { Item item = 1; google.protobuf.Duration within = 2; }
message Quote { int32 cents = 1; }
service Quotes {
  rpc Get(Ask) returns (Quote);
  rpc Watch(Ask) returns (stream Quote);
}
"""
BODY = '{"item": {"sku": "a", "count": 3}, "within": "2s"}'
GET = {"protocol": "grpc", "path": "/shop.Quotes/Get"}

# What the server does, and the ledger's error, grpc_status, resendable, streaming and streamed.
CASES = {
    "ok": (lambda s: s.replies(1).grpc_status(0), (None, None, None, None, None)),
    "drain": (lambda s: s.goaway(LAST_STREAM).replies(1).grpc_status(0), (None, None, None, None, None)),
    "stream": (lambda s: s.replies(3).grpc_status(0), (None, None, None, None, True)),
    "unavailable": (lambda s: s.head(200, GRPC | {"grpc-status": "14"}, end=True), ("status", 14, None, None, None)),
    "cancelled stream": (lambda s: s.replies(3).grpc_status(1), ("status", 1, None, None, True)),
    "a proxy's error": (lambda s: s.answer(502), ("status", None, None, None, None)),
    "a page": (lambda s: s.answer(200), ("status", None, None, None, None)),
    "no status": (lambda s: s.replies(1).data(b"", end=True), ("cut", None, None, None, None)),
    "half a message": (lambda s: s.replies(0).data(b"\0\0").grpc_status(0), ("cut", None, None, None, None)),
    "above the last stream": (lambda s: s.goaway(s.id - 1), ("closed", None, True, None, None)),
    "refused": (lambda s: s.reset_stream(ErrorCodes.REFUSED_STREAM), ("closed", None, True, None, None)),
    "close": (lambda s: s.close(), ("closed", None, None, None, None)),
    "cut before the status": (lambda s: s.replies(1).close(), ("cut", None, None, None, None)),
    "cut stream": (lambda s: s.replies(2).close(), ("cut", None, None, True, None)),
}


@pytest.fixture
def proto(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/item.proto").write_text(ITEM)
    (tmp_path / "shop/quotes.proto").write_text(QUOTES)
    return tmp_path / "shop/quotes.proto"


@contextmanager
def real_server(proto, *arguments):
    """Gives its URL, and a list that has its requests once it has ended."""
    command = [sys.executable, "-P", Path(support.load.__file__).with_name("grpc_server.py"), *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=proto.parent.parent, **pipes) as process:
        requests = []
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}", requests
        finally:
            requests += process.communicate(timeout=60)[0].splitlines()


def test_each_end_has_its_class_and_nothing_is_resent(load):
    keys = ("error", "grpc_status", "resendable", "streaming", "streamed")
    with Http2Server() as server:
        assert play(load, server, CASES, keys, in_flight=30, **GET) == expected(CASES)
    assert {(stream.line, stream.body) for stream in server.arrivals} == {("POST /shop.Quotes/Get", bytes(5))}
    assert {end["idempotent"] for end in load.events("response")} == {False}


@pytest.mark.parametrize("source", ["reflection", "proto"])
def test_json_goes_in_and_comes_out(load, proto, source):
    schema = {"proto": proto} if source == "proto" else {}
    with real_server(proto, *([] if schema else ["reflect"])) as (url, requests):
        load.start(url, body=BODY, expect_body='"cents": 21', rate=50, **GET, **schema)
        eventually(lambda: len(load.events("response")) > 5)
        ends = load.finish()
    assert {end["error"] for end in ends} == {None}
    assert requests == [BODY] * len(ends)


def test_an_endless_stream_needs_no_schema_and_ends_as_ok(load, proto, short_quiet):
    with real_server(proto) as (url, _):
        load.start(url, protocol="grpc", path="/shop.Quotes/Watch", in_flight=2)
        load.run.wait_steady()
        assert [(end["error"], end["streaming"]) for end in load.finish()] == [(None, True)] * 2


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ([], {**GET, "body": BODY}, "reflection gave gRPC status UNIMPLEMENTED: give --proto$"),
        (["reflect"], {**GET, "body": BODY, "path": "/shop.Nope/Get"}, "does not know shop.Nope"),
        ([], {**GET, "path": "/shop.Quotes/Nope"}, "got gRPC status UNIMPLEMENTED: check --path"),
    ],
)
def test_what_the_server_lacks_is_bad_input(load, proto, monkeypatch, arguments, options, words):
    monkeypatch.setattr(warmup, "WRONG_REQUEST_S", 0)
    with real_server(proto, *arguments) as (url, _), pytest.raises(BadInput, match=words):  # noqa: PT012
        load.start(url, **options)
        load.run.wait_steady()


def test_a_descriptor_set_and_a_file_as_windows_saves_it_give_the_same_schema(proto):
    schema = read_schema(proto)
    proto.with_suffix(".binpb").write_bytes(schema)
    proto.write_text(QUOTES, encoding="utf-16", newline="\r\n")
    assert read_schema(proto) == read_schema(proto.with_suffix(".binpb")) == schema
    assert GrpcMethod(schema, "/shop.Quotes/Watch").streams
    with pytest.raises(BadInput, match=r"one of /shop\.Quotes/Get, /shop\.Quotes/Watch"):
        GrpcMethod(schema, "/shop.Quotes/Put")
    with pytest.raises(BadInput, match=r'not JSON for a shop\.Ask: .*no field named "sku"'):
        GrpcMethod(schema, "/shop.Quotes/Get").request(b'{"sku": 1}')


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [("a.proto", "message {", r"a\.proto:1:9"), ("a.pb", "text", "neither"), ("a.pb", "", "neither")],
)
def test_a_bad_schema_is_bad_input(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=words):
        read_schema(tmp_path / name)

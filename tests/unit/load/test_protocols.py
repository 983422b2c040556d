from typing import get_args

import pytest

from spot_chaos import BadInput
from spot_chaos.load import warmup
from spot_chaos.load.detection import right_protocol
from spot_chaos.load.planning import check_load, make_plan
from spot_chaos.load.protocols import with_protocol_of_port
from spot_chaos.scenario.model import Scenario
from support.load import Server
from support.protocols import GRPC, Http2Server, WebSocketServer

PROTOCOLS = get_args(get_args(get_args(Scenario.model_fields["protocol"].annotation)[0])[0])
PATH = "/shop.Quotes/Get"
SERVERS = {
    "http1": lambda: Server(lambda arrival: arrival.close(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")),
    "http2": Http2Server,
    "grpc": lambda: Http2Server(lambda stream: stream.head(200, GRPC | {"grpc-status": "12"}, end=True)),
    "websocket": WebSocketServer,
}


@pytest.mark.parametrize(
    ("name", "app_protocol", "options", "protocol"),
    [
        ("grpc", "", {}, "grpc"),
        ("grpc-quotes", "kubernetes.io/h2c", {}, "grpc"),
        ("api", "GRPC", {}, "grpc"),
        ("", "kubernetes.io/h2c", {}, "http2"),
        ("http2-api", "", {}, "http2"),
        ("http", "kubernetes.io/ws", {}, "websocket"),
        ("grpc-web", "", {}, None),
        ("grpcish", "", {}, None),
        ("grpc", "http", {}, None),
        ("grpc", "example.com/own", {}, None),
        ("grpc", "", {"protocol": "http1"}, "http1"),
        ("grpc", "", {"locustfile": "users.py"}, None),
    ],
)
def test_the_protocol_of_a_port(name, app_protocol, options, protocol):
    assert with_protocol_of_port(Scenario.of(options), name=name, app_protocol=app_protocol).protocol == protocol


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"protocol": "grpc"}, "names the method"),
        ({"protocol": "grpc", "path": PATH, "expect_status": 200}, "--expect-status does not apply"),
        ({"protocol": "websocket", "method": "POST"}, "--method does not apply"),
        ({"proto": "a.proto"}, "goes with --protocol grpc"),
        ({"protocol": "grpc", "path": PATH, "proto": "/nonexistent/a.proto"}, "is not a file"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_there_is_a_cluster(options, words):
    with pytest.raises(BadInput, match=words):
        check_load(Scenario.of(options), pods=1)


@pytest.mark.parametrize("spoken", PROTOCOLS)
def test_every_other_protocol_is_told_the_right_one(spoken):
    with SERVERS[spoken]() as server:
        for chosen in PROTOCOLS:
            plan = make_plan(Scenario.of({"protocol": chosen, "path": PATH}), url=server.url, pods=1, prestop_s=0)
            assert right_protocol(plan, [warmup.NOT_UPGRADED]) == (None if chosen == spoken else spoken)


@pytest.mark.parametrize(("chosen", "error"), [("websocket", "status 404"), ("grpc", "status 503")])
def test_a_wrong_path_or_a_proxys_error_is_no_wrong_protocol(chosen, error):
    with SERVERS["http1"]() as server:
        plan = make_plan(Scenario.of({"protocol": chosen, "path": PATH}), url=server.url, pods=1, prestop_s=0)
        assert right_protocol(plan, [error]) is None


@pytest.mark.parametrize(("chosen", "spoken"), [("http1", "grpc"), ("grpc", "http1"), ("websocket", "http1")])
def test_a_wrong_protocol_is_bad_input(load, monkeypatch, chosen, spoken):
    monkeypatch.setattr(warmup, "WRONG_REQUEST_S", 0)
    with SERVERS[spoken]() as server:
        load.start(server.url, protocol=chosen, path=PATH, in_flight=2)
        with pytest.raises(BadInput, match=f"speaks {spoken}, not {chosen} .*: give --protocol {spoken}$"):
            load.run.wait_steady()

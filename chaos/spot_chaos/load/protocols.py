"""Which protocol the load speaks, and what each needs of the other options."""

import re

from spot_chaos._util.errors import BadInput
from spot_chaos.scenario.model import Scenario
lazy from spot_chaos.load.grpc_schema import GrpcMethod, read_schema

# Kubernetes' own values of appProtocol, and the words by which Istio, Linkerd and the clouds' balancers know a port.
_PROTOCOLS = {
    "kubernetes.io/h2c": "http2",
    "kubernetes.io/ws": "websocket",
    "kubernetes.io/wss": "websocket",
    "grpc-web": "http1",
    "grpc": "grpc",
    "http2": "http2",
    "h2c": "http2",
    "websocket": "websocket",
    "ws": "websocket",
    "http": "http1",
}
_GRPC_PATH = re.compile(r"/[\w.]+/\w+", re.ASCII)


def with_protocol_of_port(scenario: Scenario, *, name: str, app_protocol: str) -> Scenario:
    """Sets `protocol` where a Service's port makes it plain, unless the options already say what to send."""
    if scenario.protocol or scenario.locustfile or scenario.no_load:
        return scenario
    declared = _PROTOCOLS.get(app_protocol.lower())
    named = next((protocol for word, protocol in _PROTOCOLS.items() if f"{name}-".startswith(f"{word}-")), None)
    # gRPC has no appProtocol of its own, so its ports declare the HTTP/2 that carries it.
    is_grpc = declared == "http2" and named == "grpc"
    protocol = "grpc" if is_grpc else declared if app_protocol else named
    return scenario if protocol in (None, "http1") else scenario.changed({"protocol": protocol})


def check_request(scenario: Scenario) -> bytes:
    """Refuses options that do not fit the protocol. Returns the schema that --proto names, if any."""
    protocol = scenario.protocol
    if scenario.proto and protocol != "grpc":
        raise BadInput("--proto goes with --protocol grpc")
    if protocol in ("grpc", "websocket"):
        if scenario.expect_status:
            raise BadInput(f"--expect-status does not apply to the protocol {protocol}")
        if scenario.method not in ("GET", "POST" if protocol == "grpc" else "GET"):
            raise BadInput(f"--method does not apply to the protocol {protocol}")
    if protocol == "grpc" and not _GRPC_PATH.fullmatch(scenario.path):
        raise BadInput("for gRPC, the path names the method, as in --path /grpc.health.v1.Health/Check")
    if not scenario.proto:
        return b""
    schema = read_schema(scenario.proto)
    GrpcMethod(schema, scenario.path).request((scenario.body or "").encode(errors="surrogateescape"))
    return schema

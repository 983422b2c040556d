"""The protocols of the built-in load. Each is one file here, and one line in the table."""

from collections.abc import Callable
from typing import Any

from spot_chaos.load.generator.ledger import Ledger
from spot_chaos.load.generator.transports.base import Transport
from spot_chaos.load.generator.transports.grpc import Grpc
from spot_chaos.load.generator.transports.http1 import Http1
from spot_chaos.load.generator.transports.http2 import Http2
from spot_chaos.load.generator.transports.websocket import WebSocket
from spot_chaos.load.messages import LoadPlan

TRANSPORTS: dict[str, Callable[[LoadPlan, Ledger], Transport[Any]]] = {
    "http1": Http1,
    "http2": Http2,
    "grpc": Grpc,
    "websocket": WebSocket,
}

"""The protocols of the built-in load. Each is one file here, and one line in the table."""

from collections.abc import Callable
from typing import Any

from spot_chaos.load.generator.ledger import Ledger
from spot_chaos.load.generator.transports.base import Transport
from spot_chaos.load.generator.transports.http1 import Http1
from spot_chaos.load.messages import LoadPlan

TRANSPORTS: dict[str, Callable[[LoadPlan, Ledger], Transport[Any]]] = {
    "http1": Http1,
}

"""Finds each cloud's module. A new cloud is a row in `CLOUDS`, and a module of that name in this folder."""

from importlib import import_module
from typing import Protocol

from spot_chaos.metadata.machine import Answer, Ask, Machine
from spot_chaos.metadata.session import Session
from spot_chaos.scenario.clouds import CLOUDS


class Dialect(Protocol):
    """What a cloud's module offers: the fake of its metadata service, and a reader of it."""

    async def serve(self, machine: Machine, ask: Ask) -> Answer: ...

    def read(self, session: Session) -> bool:
        """Whether this machine has a notice. Raises Unreadable where the answers do not tell."""


DIALECTS: dict[str, Dialect] = {name: import_module(f"{__package__}.{name}") for name in CLOUDS}

"""What a provider's module offers: both sides of its metadata service."""

from typing import Protocol

from spot_chaos.metadata import alibaba, aws, azure, gcp, generic, tencent
from spot_chaos.metadata.machine import Answer, Ask, Machine
from spot_chaos.metadata.session import Session


class Dialect(Protocol):
    async def serve(self, machine: Machine, ask: Ask) -> Answer: ...

    def read(self, session: Session) -> bool:
        """Whether this machine has a notice. Raises Unreadable where the answers do not tell."""


DIALECTS: dict[str, Dialect] = {
    "generic": generic,
    "alibaba": alibaba,
    "aws": aws,
    "azure": azure,
    "gcp": gcp,
    "tencent": tencent,
}

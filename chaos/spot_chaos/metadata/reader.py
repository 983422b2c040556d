"""Polling a metadata service for this machine's notice."""

from typing import Self

from spot_chaos.metadata.dialects import DIALECTS
from spot_chaos.metadata.session import Session, Unreadable
from spot_chaos.scenario.clouds import cloud_named

__all__ = ["NoticeReader", "Unreadable"]


class NoticeReader:
    """A client that asks a cloud's metadata service whether this machine is about to be reclaimed.

    `endpoint` is a base URL, such as `http://127.0.0.1:8080`. It has no default, so none is reached by accident.
    """

    def __init__(self, cloud: str, endpoint: str) -> None:
        self._dialect = DIALECTS[cloud_named(cloud).name]
        self._session = Session(endpoint)

    def read(self) -> bool:
        """Whether this machine has a notice. Raises Unreadable when it cannot tell."""
        return self._dialect.read(self._session)

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""One imitated machine, and the requests and answers of its metadata service."""

import asyncio
import json
import secrets
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from time import gmtime, strftime
from time import time as now
from typing import Self


@dataclass
class Termination:
    """A notice that a machine will be taken away. Its times are seconds since the epoch."""

    issued: float
    deadline: float
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    acknowledged: bool = False

    @property
    def started(self) -> bool:
        return self.acknowledged or now() >= self.deadline


class Machine:
    """An imitated cloud machine, and its notice if it has one. Use it only on the server's event loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.id = uuid.uuid5(uuid.NAMESPACE_DNS, name)
        self.token_key = secrets.token_bytes()
        self.reclaim: Termination | None = None
        self.past_reclaims = 0
        self._changed = asyncio.Event()

    def doom(self, window_s: float) -> Termination:
        if self.reclaim is None:
            issued = now()
            self.reclaim = Termination(issued, issued + window_s)
            self._wake()
        return self.reclaim

    def spare(self) -> None:
        if self.reclaim:
            self.reclaim = None
            self.past_reclaims += 1
            self._wake()

    async def until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            await self._changed.wait()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()


@dataclass(frozen=True)
class Ask:
    """A metadata request. HEAD arrives as GET, `path` has no trailing slash, and `headers` ignores letter case."""

    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes
    token_required: bool | None  # None: as the cloud does by default


@dataclass(frozen=True)
class Answer:
    """The response to a metadata request. `noticed` is true where it carries the notice."""

    text: str
    status: int = 200
    noticed: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    content_type: str = "text/plain"

    @classmethod
    def error(cls, status: int) -> Self:
        return cls(HTTPStatus(status).phrase, status)

    @classmethod
    def json(cls, document: object, *, status: int = 200, noticed: bool = False) -> Self:
        return cls(json.dumps(document), status, noticed, content_type="application/json")


def look_up(ask: Ask, answers: Mapping[str, Answer]) -> Answer:
    """Answer from a table of read-only paths."""
    if ask.method != "GET":
        return Answer.error(405)
    return answers.get(ask.path) or Answer.error(404)


def utc_text(moment: float) -> str:
    """RFC 3339. Like every published deadline it is rounded down, so that it never promises too much."""
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(moment))

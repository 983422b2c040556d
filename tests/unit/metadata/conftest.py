from datetime import datetime
from types import SimpleNamespace

import pytest

from spot_chaos.metadata import machine, tokens
from spot_chaos.metadata.server import MetadataServer
from support.cloud import client


@pytest.fixture
def server():
    with MetadataServer() as server:
        yield server


@pytest.fixture
def http(server):
    with client(server.url()) as http:
        yield http


@pytest.fixture
def clock(monkeypatch):
    """The time as the dialects see it, which moves only when a test sets `now`."""
    clock = SimpleNamespace(now=1_000_000_000.0)
    monkeypatch.setattr(machine, "now", lambda: clock.now)
    monkeypatch.setattr(tokens, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def notice_for(server, clock):
    """Publish a notice whose deadline is a given ISO time, and a fraction of a second."""

    def publish(deadline):
        clock.now = datetime.fromisoformat(deadline).timestamp() + 0.9 - server.cloud.window_s
        server.notice()

    return publish

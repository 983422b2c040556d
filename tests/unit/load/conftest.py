import pytest

from spot_chaos.load import warmup
from support.load import Server, loading


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def load(tmp_path):
    with loading(tmp_path) as load:
        yield load


@pytest.fixture
def short_quiet(monkeypatch):
    monkeypatch.setattr(warmup, "QUIET_S", 0.1)

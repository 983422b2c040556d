import pytest

from spot_chaos.history import read_history
from spot_chaos.history.recorder import Recorder
from spot_chaos.scenario.model import Scenario


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no test here can reach a real Docker engine."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def install(programs):
    def install(name, script):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)

    return install


@pytest.fixture
def docker_calls(install, tmp_path):
    """A file that exists once `docker`, whose engine is down, has been run."""
    calls = tmp_path / "docker-calls"
    install("docker", f'echo "$1" >>"{calls}"; echo "Cannot connect to the Docker daemon" >&2; exit 1')
    return calls


@pytest.fixture
def recorder(tmp_path):
    recorder = Recorder()
    recorder.begin(tmp_path / "history.jsonl", Scenario())
    yield recorder
    recorder.close()


@pytest.fixture
def recorded(recorder, tmp_path):
    """Reads the events that the recorder has written so far, after the header."""
    return lambda: list(read_history(tmp_path / "history.jsonl"))[1:]

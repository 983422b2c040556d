"""A suite with its own `--host` and `session`, and folders of plugins whose order on PYTHONPATH pytest follows."""

ADDS_HOST = """
import pytest

def pytest_addoption(parser):
    parser.getgroup("mine").addoption("--host", "-H", default="mine")

@pytest.fixture
def session():
    return "mine"
"""
USES_HOST = """
import pytest

def test_it(request, session):
    assert (request.config.getoption("host"), session) == ("db.example", "mine")
    with pytest.raises(pytest.FixtureLookupError):
        request.getfixturevalue("fastsession")
"""


def distribution(folder, name, plugin=None, *, requested=False):
    """Write the metadata of an installed package. `plugin` is its entry point for pytest."""
    info = folder / f"{name.replace('-', '_')}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[pytest11]\n{plugin or ''}\n")
    if requested:
        (info / "REQUESTED").touch()
    return folder


def plugins_before_ours(folder):
    """Locust's plugin, and one that adds `--host`."""
    theirs = distribution(folder / "theirs", "theirs", "theirs = their_plugin")
    (theirs / "their_plugin.py").write_text(ADDS_HOST)
    return [distribution(folder / "first", "locust", "locust = pytest_locust.plugin"), theirs]

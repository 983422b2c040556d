import pytest


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    """These tests may themselves run in GitHub Actions, whose real summary they must not write to."""
    for name in ["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE"]:
        monkeypatch.delenv(name, raising=False)
    for name in ["FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"]:
        monkeypatch.delenv(name, raising=False)

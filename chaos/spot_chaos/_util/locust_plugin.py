"""Keeps Locust's pytest plugin out of the runs of people who have Locust only because we need it.

That plugin takes `--host`, `-H` and the fixture names `session` and `fastsession`.
"""

import re
import sys
from importlib.metadata import distributions
from pathlib import Path
lazy import tomllib

import pytest

_PLUGIN = "locust"


def block_unless_wanted(plugins: pytest.PytestPluginManager) -> None:
    """Call it before pytest comes to that plugin. `-p locust` loads it earlier, or lifts the block."""
    config = plugins.get_plugin("pytestconfig")
    wanted = (
        plugins.has_plugin(_PLUGIN)
        or "locust" in sys.modules  # the locust command runs pytest on a locustfile that is written as tests
        or _installed_by_name()
        or (config is not None and _is_declared(config.rootpath / "pyproject.toml"))
    )
    if not wanted:
        plugins.set_blocked(_PLUGIN)


def _installed_by_name() -> bool:
    """A frozen list of requirements marks every package as requested, even one that only Locust needs."""
    return _is_requested("locust") and not _is_requested("configargparse")


def _is_requested(name: str) -> bool:
    return any(found.read_text("REQUESTED") is not None for found in distributions(name=name))


def _is_declared(pyproject: Path) -> bool:
    try:
        text = pyproject.read_text("utf-8-sig")
        document = tomllib.loads(text) if _PLUGIN in text.lower() else {}  # every pytest run comes by here
        project = document.get("project", {})
        groups = [
            project.get("dependencies", []),
            *project.get("optional-dependencies", {}).values(),
            *document.get("dependency-groups", {}).values(),
        ]
        return any(re.match(r"(?i)locust(?![\w.-])", str(needed)) for group in groups for needed in group)
    except OSError, ValueError, AttributeError, TypeError:  # a missing or broken file must not stop pytest
        return False

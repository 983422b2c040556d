"""Makes pytest load our plugin before Locust's, so that ours can switch that one off. PYTEST_DONT_REWRITE

pytest loads plugins in the order in which the file system lists them. If Locust's and another that adds `--host` both
come before ours, pytest crashes before any code of ours has run. So spot_chaos.start has Python call `install` as it
starts. This module is outside the package, because pytest warns of a plugin's package that is already imported.
"""

import sys
lazy from importlib.metadata import Distribution, distributions


class PluginFirst:
    """A finder for `sys.meta_path` that finds no module. Under pytest, it lists our distribution ahead of the rest."""

    @staticmethod
    def find_spec(*_: object, **__: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: object = None) -> list[Distribution]:
        if "pytest" not in sys.modules or getattr(context, "name", None) or "path" in getattr(context, "__dict__", ()):
            return []
        return [_without_files(found) for found in list(distributions(name="pytest-spot-chaos"))[:1]]


def _without_files(found: Distribution) -> Distribution:
    """pytest looks on disk for each file of a plugin's distribution. It does so for the second listing anyway."""
    read_text = found.read_text
    found.read_text = lambda filename: None if filename == "RECORD" else read_text(filename)  # type: ignore[method-assign]
    return found


def install() -> None:
    if PluginFirst not in sys.meta_path:
        sys.meta_path.insert(0, PluginFirst)

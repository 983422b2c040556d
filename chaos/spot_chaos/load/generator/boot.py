"""What must happen before Locust is imported."""

import gc
import importlib
import os
import resource
import signal
from contextlib import suppress

_DARWIN_OPEN_MAX = 10240


def boot() -> None:
    for name in list(os.environ):
        if name.startswith("LOCUST_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["no_proxy"] = "*"  # or macOS would fall back on the system's settings
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for files in (max(soft, _DARWIN_OPEN_MAX), hard):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)

    gc.disable()
    importlib.import_module("locust")
    # Frequent collections, each through every open request, would make requests start late.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()

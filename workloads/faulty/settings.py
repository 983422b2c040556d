"""The service's settings. Each default is the healthy choice."""

import os
import sys

BUGS = ("false-marker", "lost-marker", "keep-alive-cut", "rejects-while-draining", "stream-holds-drain")


def _choice(name: str, default: str, *others: str) -> str:
    value = os.environ.get(name, default)
    if value not in (default, *others):
        sys.exit(f"{name} must be one of {', '.join((default, *others))}, not {value!r}")
    return value


HOST = os.environ.get("HOST", "127.0.0.1")
PORT = int(os.environ.get("PORT", "8080"))
# Where set, /work is done by another copy of this service on that loopback port, as through a database proxy.
UPSTREAM_PORT = int(os.environ.get("UPSTREAM_PORT", "0"))
STARTUP_SECONDS = float(os.environ.get("STARTUP_SECONDS", "0"))

GRACEFUL = _choice("GRACEFUL", "true", "false") == "true"
AWAIT_JOBS = _choice("AWAIT_JOBS", "true", "false") == "true"
# Both count from the stop signal: until new connections are refused, and until the drain gives up.
ACCEPT_SECONDS = float(os.environ.get("ACCEPT_SECONDS", "2"))
DRAIN_SECONDS = float(os.environ.get("DRAIN_SECONDS", "3600"))
# The cost of the clean-up after the drain.
FLUSH_SECONDS = float(os.environ.get("FLUSH_SECONDS", "0"))
FLUSH_MEBIBYTES = int(os.environ.get("FLUSH_MEBIBYTES", "0"))

# A bug that only a change of code would mend in a real service.
FAULT = _choice("FAULT", "none", *BUGS)

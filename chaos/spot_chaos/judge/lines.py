"""The text that the judge looks for in logs."""

import re

from spot_chaos.scenario.model import Scenario

DEFAULT_MARKERS = ("shutdown finished", "Graceful shutdown complete")
FAIL_FAST = "fail-fast triggered"

# Regular expressions for what the frameworks log.
DRAIN_STARTS = (
    "Commencing graceful shutdown",  # Spring Boot
    "Waiting for HTTP requests to complete",  # Quarkus
    "Embedded Application shutting down",  # Micronaut
    "Handling signal: term",  # gunicorn
    "Shutting down",  # uvicorn
    "gracefully shutting down",  # nginx
    "Gracefully stopping, waiting for requests to finish",  # Puma
    r"NOTICE: Finishing \.\.\.",  # php-fpm
    "shutting down apps, then terminating",  # Caddy
)
DRAIN_FAILURES = (
    "Graceful shutdown aborted",  # Spring Boot
    r"Failed to shut down \d+ beans? with phase value",
    r"Shutdown phase -?\d+ ends with \d+ beans? still running",
    "Timed out while waiting for executor",
    "Timed out waiting for graceful shutdown",  # Quarkus
    "Timeout hit in graceful shutdown",  # Micronaut
    "timeout graceful shutdown exceeded",  # uvicorn
    "Detected force shutdown of a thread",  # Puma
    '"msg":"server shutdown","error":"context deadline exceeded"',  # Caddy
)
# The start-up lines of a framework that has a marker.
SPRING_BOOT = (
    ":: Spring Boot ::"
    r"|(?:Tomcat|Netty|Jetty|Undertow) started on port"
    r"|Started \S+ in [\d.,]+ seconds \((?:process|JVM) running for"
)
GC_PAUSE = r"GC\(\d+\) (?:[YyO]: )?Pause .{0,200} (\d{1,9}[.,]\d{1,9})ms$"

BUILT_IN = (*DEFAULT_MARKERS, FAIL_FAST, *DRAIN_STARTS, *DRAIN_FAILURES, SPRING_BOOT, GC_PAUSE)


def significant_text(scenario: Scenario) -> list[str]:
    """Regular expressions for all the text that can change a result. Compile each alone: users' may set flags."""
    patterns = (*scenario.marker, *scenario.failure_line)
    return [
        *BUILT_IN,
        *(pattern.regex or re.escape(pattern.text or "") for pattern in patterns),
        *(re.escape(f'"{key}"') for pattern in patterns if pattern.field for key in _keys(pattern.field)),
        *(regex for regex in (scenario.job_accepted, scenario.job_finished) if regex),
    ]


def _keys(field: str) -> list[str]:
    return list(dict.fromkeys([field, *field.split(".")]))

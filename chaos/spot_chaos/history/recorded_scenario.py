"""The scenario as a history stores it.

These names are part of the format. They stay as they are when an option is renamed, so that stored runs stay readable.
"""

import re
from functools import cached_property

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr

from spot_chaos.scenario.clouds import CLOUDS


class RecordedPattern(Struct, kw_only=True, frozen=True, dict=True):
    """A marker or a failure line: text in a log line or in a field of a JSON line, or a regular expression."""

    text: str | None = None
    regex: str | None = None
    field: str | None = None
    container: str | None = None  # None is the main one

    def __post_init__(self) -> None:
        _check_regex(self.regex)

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex or re.escape(self.text or ""))

    def matches(self, line: str) -> bool:
        if self.field is None:
            return bool(self._compiled.search(line))
        value = _json_field(line, self.field)
        if value is None:
            return False
        return value == self.text if self.text else bool(self._compiled.search(value))

    def __str__(self) -> str:
        wanted = self.text or f"/{self.regex}/"
        return f"{self.field}={wanted}" if self.field else wanted


class RecordedScenario(Struct, kw_only=True, frozen=True):
    """What a drill was asked to do, without secrets. A field that a history lacks has the meaning that it had then."""

    name: str = "drill"

    manifests: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    replicas: int | None = None
    workload: str | None = None
    container: str | None = None
    service: str | None = None
    port: str | None = None
    through: str | None = None
    image: tuple[str, ...] = ()
    gc_log: bool = False
    ready_timeout: float = 300.0
    nodes: int = 1
    doomed_pods: int | None = None

    protocol: str | None = None  # None is HTTP/1.1
    proto: str | None = None
    path: str = "/"
    method: str = "GET"
    headers: dict[str, str] = {}
    body: str | None = None
    expect_body: str | None = None
    max_latency: float | None = None
    expect_status: tuple[int, ...] = ()
    in_flight: int | None = None
    rate: float | None = None
    timeout: float | None = None
    locustfile: str | None = None
    retries: int = 0
    retry_delay: float = 1.0
    load_processes: int | None = None
    remote_workers: int = 0
    load_bind: str | None = None
    no_load: bool = False

    cloud: str = "generic"
    window: float | None = None
    eviction_delay: float | None = None
    routing_lag: float = 1.0
    disruption: str | None = None
    handler: str = "builtin"
    require_token: bool = False
    full_window: bool = False
    no_notice: bool = False
    stagger: float = 0.0
    jitter: float = 0.0
    replacement_delay: float | None = None
    seed: int = 0
    control: bool = False

    marker: tuple[RecordedPattern, ...] = ()
    no_marker: bool = False
    failure_line: tuple[RecordedPattern, ...] = ()
    job_accepted: str | None = None
    job_finished: str | None = None
    redelivery: float | None = 0.0  # None is not stated. Before this option, no job was taken to come back
    allow_lost: int = 0
    waive: tuple[str, ...] = ()
    report_only: bool = False

    def __post_init__(self) -> None:
        if self.cloud not in CLOUDS:
            raise ValueError(f"unknown cloud {self.cloud!r}")
        if self.job_accepted or self.job_finished:
            for regex in (self.job_accepted, self.job_finished):
                if _check_regex(regex).groups != 1:
                    raise ValueError("each job pattern needs exactly one group")
        else:  # so that runs from before and after the option have the same terms
            force_setattr(self, "redelivery", None)


def _check_regex(source: str | None) -> re.Pattern[str]:
    try:
        return re.compile(source or "")
    except re.error as error:
        raise ValueError(f"{source!r} is not a regular expression: {error}") from None


def _json_field(line: str, field: str) -> str | None:
    """A top-level key, or a dotted path through nested objects."""
    try:
        value = msgspec.json.decode(line)
        for key in [field] if field in value else field.split("."):
            value = value[key]
    except msgspec.DecodeError, RecursionError, LookupError, TypeError:
        return None
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()

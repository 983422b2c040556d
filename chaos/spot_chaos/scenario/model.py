"""The one model behind the fixtures, the command line and the scenario file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
lazy import difflib

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from spot_chaos._util.durations import parse_duration
from spot_chaos._util.errors import BadInput
from spot_chaos._util.text import REDACTED
from spot_chaos.scenario.clouds import CLOUDS
from spot_chaos.scenario.patterns import LinePattern, compile_regex
lazy from spot_chaos._util.secrets import secrets_in_setting
lazy from spot_chaos.scenario import secrets


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _headers(value: object) -> object:
    if not isinstance(value, str | list | tuple):
        return value
    pairs = [str(line).partition(":") for line in ([value] if isinstance(value, str) else value)]
    if not all(colon for _, colon, _ in pairs):
        raise ValueError("write each header as 'Name: value'")
    return {name.strip(): text.strip() for name, _, text in pairs}


def _regex(source: str) -> str:
    return compile_regex(source).pattern


def _known_cloud(name: str) -> str:
    if name not in CLOUDS:
        raise ValueError(f"unknown cloud {name!r}: choose from {', '.join(CLOUDS)}")
    return name


def _one_group(regex: str) -> str:
    if compile_regex(regex).groups != 1:
        raise ValueError("needs exactly one group, which captures the job's id")
    return regex


Duration = Annotated[float, BeforeValidator(parse_duration)]
Many = BeforeValidator(_listed)
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[^\r\n\x00]*$")]
JobPattern = Annotated[str, AfterValidator(_one_group)]
CloudName = Annotated[str, AfterValidator(_known_cloud)]

_RIVALS = [
    ("through", "no_load"),
    ("in_flight", "rate"),
    ("rate", "locustfile"),
    ("expect_body", "locustfile"),
    ("protocol", "locustfile"),
    ("proto", "locustfile"),
    ("marker", "no_marker"),
]
_FORMS = {
    "name": "use letters, digits, dots, hyphens and underscores, and start with a letter or a digit",
    "path": "it must start with / and hold no white space",
    "method": "it must be one word, such as POST",
    "headers": "a name is one word, and a value is one line",
}


def overridden(defaults: Mapping[str, object], options: Mapping[str, object]) -> dict[str, object]:
    """An option also replaces the defaults that it excludes."""
    excluded = {rival for pair in _RIVALS for name, rival in (pair, pair[::-1]) if options.get(name)}
    return {name: value for name, value in defaults.items() if name not in excluded} | dict(options)


class Scenario(BaseModel):
    """Every option of one drill, checked."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: str = Field("drill", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=200)

    # What is deployed
    manifests: Annotated[tuple[Path, ...], Many] = ()
    values: Annotated[tuple[Path, ...], Many] = ()
    set: Annotated[tuple[str, ...], Many] = ()
    exclude: Annotated[tuple[str, ...], Many] = ()
    replicas: int | None = Field(None, ge=1, le=1000)
    workload: str | None = None
    all: bool = False
    container: str | None = None
    service: str | None = None
    port: Annotated[str, BeforeValidator(str)] | None = None
    through: str | None = Field(None, min_length=1)
    image: Annotated[tuple[str, ...], Many] = ()
    gc_log: bool = False
    ready_timeout: Duration = 300.0
    nodes: int = Field(1, ge=1, le=100)
    doomed_pods: int | None = Field(None, ge=0, le=1000)

    # The load
    protocol: Annotated[Literal["http1", "http2", "grpc", "websocket"], Lower] | None = None
    proto: Path | None = None
    path: str = Field("/", pattern=r"^/[^\s]*$")
    method: Annotated[Token, AfterValidator(str.upper)] = "GET"
    headers: Annotated[dict[Token, HeaderValue], BeforeValidator(_headers)] = {}
    body: str | None = None
    expect_body: Annotated[str, AfterValidator(_regex)] | None = None
    max_latency: Annotated[Duration, Field(gt=0)] | None = None
    expect_status: Annotated[tuple[Annotated[int, Field(ge=100, le=599)], ...], Many] = ()
    in_flight: int | None = Field(None, ge=1, le=100_000)
    rate: float | None = Field(None, gt=0, le=100_000)
    timeout: Annotated[Duration, Field(gt=0)] | None = None
    locustfile: Path | None = None
    retries: int = Field(0, ge=0, le=10)
    retry_delay: Duration = 1.0
    load_processes: int | None = Field(None, ge=1, le=64)
    remote_workers: int = Field(0, ge=0, le=256)
    load_bind: str | None = None
    no_load: bool = False

    # The reclaim
    cloud: Annotated[CloudName, Lower] = "generic"
    window: Duration | None = None
    eviction_delay: Duration | None = None
    routing_lag: Duration = 1.0
    disruption: Annotated[Literal["drain", "karpenter", "node-shutdown"], Lower] | None = None
    handler: Annotated[Literal["builtin", "none"], Lower] = "builtin"
    require_token: bool = False
    full_window: bool = False
    no_notice: bool = False
    stagger: Duration = 0.0
    jitter: Duration = 0.0
    replacement_delay: Duration | None = None
    seed: int = 0
    control: bool = False

    # What counts as a pass
    marker: Annotated[tuple[LinePattern, ...], Many] = ()
    no_marker: bool = False
    failure_line: Annotated[tuple[LinePattern, ...], Many] = ()
    job_accepted: JobPattern | None = None
    job_finished: JobPattern | None = None
    redelivery: Duration | None = None
    allow_lost: int = Field(0, ge=0)
    waive: Annotated[tuple[Annotated[str, Lower], ...], Many] = ()
    report_only: bool = False

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        for one, other in _RIVALS:
            if getattr(self, one) and getattr(self, other):
                raise ValueError(f"{one} and {other} exclude each other")
        for one, other in [("job_accepted", "job_finished"), ("remote_workers", "load_bind")]:
            if bool(getattr(self, one)) != bool(getattr(self, other)):
                raise ValueError(f"{one} and {other} go together")
        if self.redelivery is not None and not self.job_accepted:
            raise ValueError("redelivery needs job_accepted and job_finished")
        return self

    @classmethod
    def of(cls, options: Mapping[str, object]) -> Self:
        """Raises BadInput with every problem at once."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise BadInput("\n".join(map(_explain, error.errors()))) from None

    def changed(self, options: Mapping[str, object]) -> Self:
        return self.of(overridden({name: getattr(self, name) for name in self.model_fields_set}, options))

    def secret_values(self) -> list[str]:
        """What a service could repeat in its log."""
        return [
            *(value for header in self.headers.items() for value in secrets.secrets_in_header(*header)),
            *(value for settings in self.set for value in secrets.secrets_in_helm_values(settings)),
            *secrets.secrets_in_path(self.path),
            *secrets_in_setting("", self.body or ""),
        ]

    def without_secrets(self) -> dict[str, Any]:
        """As JSON values. A query string and a body often carry credentials too."""
        return self.model_dump(mode="json") | {
            "headers": dict.fromkeys(self.headers, REDACTED),
            "body": self.body and REDACTED,
            "path": secrets.path_without_secrets(self.path),
            "set": [secrets.helm_values_without_secrets(settings) for settings in self.set],
        }


def _explain(error: ErrorDetails) -> str:
    where = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        known = Scenario.model_fields if len(error["loc"]) == 1 else LinePattern.model_fields
        close = difflib.get_close_matches(str(error["loc"][-1]).lower(), known, n=1)
        return f"unknown option {where!r}" + "".join(f": did you mean {name!r}?" for name in close)
    if error["type"] == "string_pattern_mismatch":
        return f"{where}: {_FORMS[str(error['loc'][0])]}"
    message = error["msg"].removeprefix("Value error, ")
    return f"{where}: {message}" if where else message

"""Reads the tables of real servers in workloads/, for the two scripts that run them."""

import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

_WORKLOADS = Path(__file__).parents[1] / "workloads"
HTTP1_SERVERS = _WORKLOADS / "servers/servers.toml"
PROTOCOL_SERVERS = _WORKLOADS / "protocols/servers.toml"
PORT = 8080
PRESTOP_S = 3
GRACE_S = 30
SIDECAR_IMAGE = "spot-chaos/servers:dev"


@dataclass(frozen=True)
class Variant:
    """One server with one way of stopping. The table explains the fields."""

    server: str
    name: str
    runtime: str
    command: str
    arguments: str = ""
    env: dict[str, str] = field(default_factory=dict)
    image: str = "servers"
    protocol: str | None = None
    path: str = "/work"
    probe: str | None = None
    sidecar: str | None = None
    cause: list[str] = field(default_factory=list)
    fixed_by: str = "graceful"

    @property
    def tag(self) -> str:
        return f"spot-chaos/{self.image}:dev"

    @property
    def argv(self) -> list[str]:
        return shlex.split(f"{self.command} {self.arguments}")

    @property
    def flags(self) -> list[str]:
        return ["--path", self.path, *(["--protocol", self.protocol] if self.protocol else [])]

    @property
    def truth(self) -> str:
        return "fail" if self.cause else "pass"


def variants(table: Path, names: list[str]) -> list[Variant]:
    """Those that `names` pick, each as SERVER, VARIANT or SERVER/VARIANT. No names pick all."""
    every = []
    for server, shared in tomllib.loads(table.read_text()).items():
        every += [Variant(server, name, **shared | own) for name, own in shared.pop("variants").items()]

    def picks(name: str, variant: Variant) -> bool:
        return name in (variant.server, variant.name, f"{variant.server}/{variant.name}")

    if unknown := [name for name in names if not any(picks(name, variant) for variant in every)]:
        raise ValueError(f"{table.relative_to(_WORKLOADS.parent)} has no {', '.join(unknown)}")
    return [variant for variant in every if not names or any(picks(name, variant) for name in names)]


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"

"""What the manifests say of a workload. A history stores these, and `budget` works from them alone."""

from typing import Literal

from msgspec import Struct

BARE_PROCESS = "Process"  # the kind of what `measure` runs
JOB_KINDS = ("Job", "CronJob")
NEVER_REPLACED = ("DaemonSet", "Pod")
SHELLS = ("sh", "bash", "ash", "dash", "zsh", "ksh")

Setting = Literal["workload", "replicas", "grace", "prestop", "command", "memory", "sidecar", "pdb"]


class Place(Struct, frozen=True):
    """A line of one of the user's files."""

    file: str
    line: int


class Container(Struct, kw_only=True, frozen=True):
    name: str
    role: Literal["main", "sidecar", "native-sidecar"] = "main"
    command: tuple[str, ...] = ()
    prestop: Literal["sleep", "exec", "http", "tcp"] | None = None
    prestop_s: float | None = 0.0  # None where it cannot be known without running the hook
    memory_limit: str | None = None


class DisruptionBudget(Struct, kw_only=True, frozen=True):
    name: str
    evictions_allowed: int  # with every replica ready


class Workload(Struct, kw_only=True, frozen=True):
    kind: str
    name: str
    replicas: int = 1
    grace_s: float = 30.0
    containers: tuple[Container, ...]
    disruption_budgets: tuple[DisruptionBudget, ...] = ()
    places: dict[Setting, Place] = {}  # the line of each setting, or of the block where it would go

    @property
    def main(self) -> Container:
        return next(container for container in self.containers if container.role == "main")

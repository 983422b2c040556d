"""All that is known of one workload's shutdown without running it."""

from dataclasses import dataclass
from typing import NamedTuple

from spot_chaos.history.facts import Place, Workload
from spot_chaos.scenario import grace
from spot_chaos.scenario.clouds import Cloud


class Shutdown(NamedTuple):
    """The time from the stop signal to the exit, as given or as measured in a stored run."""

    seconds: float
    cut_short: bool = False  # the drain never finished, so it needs more
    prestop_s: float | None = None
    eviction_delay_s: float | None = None
    retries: int | None = None


class OwnWait(NamedTuple):
    """A framework's own wait for open requests."""

    name: str
    seconds: float
    place: Place | None


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The time that one workload has to shut down on one cloud, and what its manifests spend of it."""

    workload: Workload
    cloud: Cloud  # with the window and the eviction delay that apply here
    namespace: str | None = None
    prestop_at_least_s: float = 0.0
    prestop_problem: str | None = None
    image: str = ""
    serves: bool = True
    is_dependency: bool = False
    shell_stays: bool = False  # the command is a script that neither execs nor traps
    own_wait: OwnWait | None = None
    shutdown: Shutdown | None = None

    @property
    def label(self) -> str:
        return f"{self.workload.kind}/{self.workload.name}"

    @property
    def prestop_known(self) -> bool:
        return self.workload.main.prestop_s is not None or self._measured_prestop_s is not None

    @property
    def prestop_s(self) -> float:
        """Where it is not known, the least that it can be."""
        if self.workload.main.prestop_s is None:
            return max(self.prestop_at_least_s, self._measured_prestop_s or 0.0)
        return self.workload.main.prestop_s

    @property
    def _measured_prestop_s(self) -> float | None:
        return self.shutdown.prestop_s if self.shutdown else None

    @property
    def granted_s(self) -> float:
        return grace.granted_grace_s(self.workload.grace_s, self.cloud.pod_grace_s)

    @property
    def longest_grace_s(self) -> int:
        return grace.longest_grace_s(*_limits(self.cloud))

    @property
    def outlasts_window(self) -> bool:
        return self.granted_s > self.longest_grace_s

    @property
    def available_s(self) -> float:
        return self.available_on(self.cloud)

    @property
    def overruns(self) -> bool:
        """A kill is seen a little before or after the time that the rule gives for it."""
        if self.shutdown is None:
            return False
        return self.shutdown.seconds + self.shutdown.cut_short * grace.LEAST_MARGIN_S >= self.available_s

    def available_on(self, cloud: Cloud) -> float:
        return grace.available_s(self.workload.grace_s, self.prestop_s, *_limits(cloud))

    def propose(self, drain_s: float) -> grace.Proposal:
        return grace.propose(self.prestop_s, drain_s, *_limits(self.cloud))


def _limits(cloud: Cloud) -> tuple[float, float, float | None]:
    return cloud.window_s, cloud.eviction_delay_s, cloud.pod_grace_s


def secs(seconds: float) -> str:
    return f"{seconds:.2f}".rstrip("0").removesuffix(".") + " s"

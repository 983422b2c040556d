"""All that is known of one workload's shutdown without running it."""

from typing import NamedTuple

from msgspec import Struct

from spot_chaos.budget.evictions import Hold
from spot_chaos.history.facts import Place, Workload
from spot_chaos.manifests.terms import Terms
from spot_chaos.scenario import grace

LATE_DELETION_S = 1  # Karpenter looks once a second, and then grants only the whole seconds that are left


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


class Budget(Struct, frozen=True, kw_only=True):
    """The time that one workload has to shut down on one cloud, and what its manifests spend of it."""

    workload: Workload
    terms: Terms
    terms_by_cloud: dict[str, Terms]
    holds: list[Hold] = []
    is_critical: bool = False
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
        return grace.granted_grace_s(self.workload.grace_s, self.terms.pod_grace_s)

    @property
    def longest_grace_s(self) -> int:
        return grace.longest_grace_s(*self.terms.limits)

    @property
    def outlasts_window(self) -> bool:
        return self.granted_s > self.longest_grace_s

    @property
    def available_s(self) -> float:
        return self.available_on(self.terms)

    @property
    def stopped_after_s(self) -> float:
        """From the notice to the start of the pod's grace."""
        overruled_at = self.terms.node_grace_s - self.workload.grace_s if self._is_overruled(self.terms) else 0
        return max(self.terms.eviction_delay_s, overruled_at)

    @property
    def overruns(self) -> bool:
        """A kill is seen a little before or after the time that the rule gives for it."""
        if self.shutdown is None:
            return False
        return self.shutdown.seconds + self.shutdown.cut_short * grace.LEAST_MARGIN_S >= self.available_s

    def holds_under(self, terms: Terms) -> list[Hold]:
        heeded = (terms.disruption, None) if terms.evicts else (terms.disruption,)
        return [hold for hold in self.holds if hold.only_under in heeded]

    def available_on(self, terms: Terms) -> float:
        grace_s = max(0, self.workload.grace_s - LATE_DELETION_S * self._is_overruled(terms))
        return grace.available_s(grace_s, self.prestop_s, *terms.limits)

    def propose(self, drain_s: float) -> grace.Proposal:
        spent_s = self.prestop_s + LATE_DELETION_S * self._is_overruled(self.terms)
        return grace.propose(spent_s, drain_s, *self.terms.limits)

    def _is_overruled(self, terms: Terms) -> bool:
        """Whether the pod stays until Karpenter deletes it, with only its own grace left of the NodePool's."""
        lasting = (hold for hold in self.holds_under(terms) if not hold.passes)
        return terms.overrules_in_time and any(hold.yields_to_node_pool for hold in lasting)


def secs(seconds: float) -> str:
    return f"{seconds:.2f}".rstrip("0").removesuffix(".") + " s"

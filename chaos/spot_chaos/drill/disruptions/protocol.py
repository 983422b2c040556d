"""What every disruption has."""

from abc import ABC, abstractmethod

from spot_chaos.drill.deployment import Deployment
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Recorder
from spot_chaos.scenario.model import Scenario


class Disruption(ABC):
    """One way in which a deployed workload loses pods."""

    def __init__(self, deployment: Deployment, scenario: Scenario, recorder: Recorder, phases: Phases) -> None:
        self._deployment, self._scenario, self._recorder, self._phases = deployment, scenario, recorder, phases
        self._api, self._waiter = deployment.api, recorder.waiter

    @abstractmethod
    def run(self) -> None:
        """Returns when those pods are gone."""

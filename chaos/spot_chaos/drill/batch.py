"""Running several drills on one cluster, some of them side by side."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import wait
from pathlib import Path

from spot_chaos._util.errors import SpotChaosError
from spot_chaos._util.threads import background
from spot_chaos.cluster.protocols import Cluster
from spot_chaos.drill.on_cluster import Drill
from spot_chaos.drill.plan import Plan
from spot_chaos.judge.result import Result
from spot_chaos.report.live import LiveView

_WIND_DOWN_S = 15


class Batch:
    """Several drills, run on one cluster.

    A drill that is refused does not stop the others. An interruption stops them all.
    """

    def __init__(self, cluster: Cluster, plans: Sequence[tuple[Plan, Path]], view: LiveView) -> None:
        self._cluster, self._view = cluster, view
        self._folders = [folder for _, folder in plans]
        self._waiting = deque(plans)
        self._running: dict[Path, Drill] = {}
        self._outcomes: dict[Path, Result | SpotChaosError] = {}

    def run(self, jobs: int) -> dict[Path, Result | SpotChaosError]:
        others = [background(self._work) for _ in range(jobs - 1)]
        try:
            self._work()
            for other in others:
                other.result()
        except BaseException:
            self._waiting.clear()
            for drill in list(self._running.values()):
                drill.interrupt()
            wait(others, _WIND_DOWN_S)
            raise
        return {folder: self._outcomes[folder] for folder in self._folders}

    def _work(self) -> None:
        while True:
            try:
                plan, folder = self._waiting.popleft()
            except IndexError:
                return
            listener = self._view.listener(plan.scenario.name)
            try:
                self._running[folder] = Drill(plan, self._cluster, folder, listener, last=not self._waiting)
                self._outcomes[folder] = self._running[folder].run()
            except SpotChaosError as error:
                self._outcomes[folder] = error
            finally:
                self._running.pop(folder, None)

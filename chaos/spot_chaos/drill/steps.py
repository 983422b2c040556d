"""The steps that `run`, pytest, `tune` and `measure` share: start, load, baseline, disrupt, collect, judge."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.interrupts import uninterrupted
from spot_chaos._util.threads import background
from spot_chaos.history.events import Steady
from spot_chaos.history.facts import Workload
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Listener, Recorder
from spot_chaos.judge.lines import significant_text
from spot_chaos.judge.result import Result
from spot_chaos.load.forks import LocustForks
from spot_chaos.load.run import LoadRun
from spot_chaos.load.warmup import QUIET_S
from spot_chaos.report.folder import claimed, preload, publish
from spot_chaos.scenario.model import Scenario


class Steps(ABC):
    """One drill, from an empty folder to its result. A subclass says what is started and how it is stopped.

    Call `run`; or else `start`, `start_load` and `reclaim` in that order, and always `close`.
    """

    _locust: LoadRun
    _forks: LocustForks | None = None  # where several drills send load at once

    def __init__(
        self, scenario: Scenario, workload: Workload, out: Path, listener: Listener | None, secrets: Iterable[str]
    ) -> None:
        self.scenario, self.workload, self.out = scenario, workload, out
        self._folder = ExitStack()
        self._history = self._folder.enter_context(claimed(out))
        self._recorder = Recorder(listener, workload=workload.name)
        self._recorder.redactor.hide(secrets)
        self._phases = Phases(self._recorder.drill)
        self._watchers = ExitStack()  # all that must stop before the history is closed
        self._load: LoadRun | None = None
        self._begun = self.concluded = False
        self._change({})

    @abstractmethod
    def start(self) -> None:
        """Returns once the service is ready. Calls `_spawn_locust` on the way."""

    @abstractmethod
    def _open_entry(self) -> str:
        """The URL for the load."""

    @abstractmethod
    def _runs_spring_boot(self) -> bool: ...

    @abstractmethod
    def _disrupt(self) -> None:
        """Calls `_wait_steady`, stops the service, and returns when the load has nothing more to show."""

    @abstractmethod
    def _collect(self) -> None: ...

    @abstractmethod
    def _release(self) -> None:
        """Give back what the drill took. It may be called twice."""

    @property
    def _takes_requests(self) -> bool:
        return True

    def _as_sent(self) -> Scenario:
        """The scenario, with whatever the way in needs of each request."""
        return self.scenario

    def run(self) -> Result:
        """A harness that fails before the notice gives an inconclusive result too."""
        try:
            self._begin()
            with self._trouble_recorded():
                self.start()
                if self._takes_requests:
                    self.start_load({})
                self._disrupt()
            return self._conclude()
        finally:
            self.close()

    def start_load(self, options: Mapping[str, object]) -> None:
        self._change(options)
        if self._load or self.concluded:
            raise BadInput("a deployment takes one load, before its reclaim")
        if self.scenario.no_load:
            return
        if not self._takes_requests:
            raise BadInput(f"{self.workload.name} has no port to send requests to")
        self._phases.enter("routing")
        spring_boot, url = background(self._runs_spring_boot), self._open_entry()
        self._phases.enter("baseline", overhead=False)
        pods, prestop_s = self.workload.replicas, self.workload.main.prestop_s or 0.0
        self._locust.start(self._as_sent(), url=url, pods=pods, prestop_s=prestop_s, spring_boot=spring_boot.result())
        self._load = self._locust

    def reclaim(self, options: Mapping[str, object]) -> Result:
        if self.concluded:
            raise BadInput("this deployment's drill is over: reclaim it once, inside its `with app.load()` block")
        self._change(options)
        self._begin()
        with self._trouble_recorded():
            self._disrupt()
        return self._conclude()

    def interrupt(self) -> None:
        self._recorder.trouble("the drill was interrupted")

    def close(self) -> None:
        with uninterrupted(), self._folder:
            if not self.concluded:
                self.interrupt()
                with suppress(Inconclusive):
                    self._close_history()
            self._release()

    def _spawn_locust(self) -> None:
        """Ahead of the load, so that it starts up while the service does."""
        with uninterrupted():
            self._locust = LoadRun(self._recorder, self._forks)
            self._watchers.callback(self._locust.close)

    def _wait_steady(self) -> None:
        background(preload)
        if self._load:
            self._load.wait_steady()
        else:
            self._phases.enter("baseline", overhead=False)
            since = time.time()
            self._recorder.waiter.sleep_until(since + QUIET_S)
            self._recorder.drill.emit(Steady(since=since, timeout_s=0.0))

    def _change(self, options: Mapping[str, object]) -> None:
        self.scenario = self.scenario.changed(options)
        self._recorder.redactor.hide(self.scenario.secret_values())
        self._recorder.redactor.spare(significant_text(self.scenario))

    def _begin(self) -> None:
        self._begun = True
        self._recorder.begin(self._history, self.scenario)

    @contextmanager
    def _trouble_recorded(self) -> Iterator[None]:
        try:
            yield
        except (Inconclusive, OSError) as error:
            self._recorder.trouble(str(error))

    def _conclude(self) -> Result:
        self._phases.enter("collecting the evidence")
        with self._trouble_recorded():
            self._collect()
        self._close_history()
        released = background(self._release)
        try:
            return publish(self.out)
        finally:
            with uninterrupted():
                released.result()

    def _close_history(self) -> None:
        self.concluded = True
        self._watchers.close()
        self._phases.leave()
        try:
            if not self._begun:
                self._begin()
        finally:
            self._recorder.close()

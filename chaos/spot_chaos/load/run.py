"""One drill's load, from the drill's side. Locust is never imported here."""

import time
from collections.abc import Iterable
from functools import partial

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.history.events import Steady
from spot_chaos.history.recorder import Recorder
from spot_chaos.load.forks import LocustForks
from spot_chaos.load.messages import AddClients, Finish, HangUp, LoadPlan, SetTimeout, Stop, WarmUp
from spot_chaos.load.planning import make_plan
from spot_chaos.load.process import LocustProcess
from spot_chaos.load.raising import clients_to_add
from spot_chaos.load.warmup import QUIET_S, WarmUpState
from spot_chaos.scenario.model import Scenario
lazy from spot_chaos.load.detection import right_protocol

SLACK_S = 30.0


class LoadRun:
    """One drill's load. Call it from one thread at a time: `start` first, and always `close`."""

    _plan: LoadPlan

    def __init__(self, recorder: Recorder, forks: LocustForks | None = None) -> None:
        """Spawns the idle process at once, so that its imports overlap other work.

        With `forks`, it is one of those, and its load shares the machine with theirs.
        """
        self._recorder, self._shared_by = recorder, forks.count if forks else 1
        self._locust = LocustProcess(recorder, forks.take() if forks else None)
        self._timeout_s = 0.0
        self._warmed_up = False
        self._may_raise = False
        self._added, self._raised_at = 0, 0.0

    def start(self, scenario: Scenario, *, url: str, pods: int, prestop_s: float, spring_boot: bool = False) -> None:
        """`url` is scheme://host:port. Returns at once, or once it has loaded a locustfile or asked for a schema."""
        plan = make_plan(
            scenario,
            url=url,
            pods=pods,
            prestop_s=prestop_s,
            workload=self._recorder.workload,
            shared_by=self._shared_by,
        )
        self._plan, self._timeout_s = plan, plan.timeout_s
        try:
            self._locust.begin(plan)
        except BadInput as error:
            if plan.needs_reflection:
                self._check_protocol(str(error).partition(": ")[0], [])
            raise
        self._may_raise = not (scenario.in_flight or scenario.rate or scenario.locustfile)
        self._to_add = partial(
            clients_to_add, plan, pods=max(pods, 1), spring_boot=spring_boot, shared_by=self._shared_by
        )

    def wait_steady(self) -> None:
        """Warm up, fix the clients' timeout and emit Steady. A later call starts afresh."""
        self._locust.wait_joined()
        if self._warmed_up:
            self._locust.command(WarmUp(self._plan.timeout_s))
        self._warmed_up = True
        give_up_at = time.monotonic() + self._plan.ramp_s + 3 * self._plan.timeout_s
        while True:
            state = self._warm_up(give_up_at)
            self._timeout_s = state.timeout_s
            self._locust.command(SetTimeout(self._timeout_s))
            if self._state().last_error == state.last_error:
                break
            self._locust.command(WarmUp(self._plan.timeout_s))
        self._locust.lost_in_warm_up = sum(report.lost for report in self._locust.reports)
        self_reported = any(report.self_reported for report in self._locust.reports)
        self._recorder.drill.emit(
            Steady(
                since=state.since,
                timeout_s=self._timeout_s,
                server=state.server,
                added_clients=self._added,
                self_reported=self_reported,
            )
        )

    def lower(self) -> None:
        """Dismiss the clients that the warm-up added."""
        self._may_raise = False
        if self._added:
            self._added = 0
            self._locust.command(AddClients(0))

    def wait_outcomes(self) -> None:
        """Until each request begun so far has its final outcome, or is a stream that still delivers."""
        now = time.time()
        self._locust.wait_joined()
        self._recorder.waiter.until(
            lambda: all(report.settled >= now for report in self._locust.reports),
            seconds=self._longest_request_s(),
            what="the open requests' outcomes",
        )

    def stop_connecting(self) -> None:
        """As when routing has moved: clients go on only for as long as their kept-alive connections do."""
        self._locust.command(Stop(only_connecting=True))

    def stop(self) -> None:
        """Start no more requests. Pending retries are still sent, and streams stay open."""
        self._locust.command(Stop())

    def finish(self) -> None:
        """Stop, wait for every outcome, and end the ledger."""
        self.stop()
        if any(report.open for report in self._locust.reports):
            self.wait_outcomes()  # so that a stream from a dead node times out, and is not hung up as ok
        self._locust.command(Finish())
        self._recorder.waiter.until(
            lambda: all(report.ended for report in self._locust.reports),
            seconds=self._longest_request_s(),
            what="the end of the request ledger",
        )
        self._locust.end()

    def close(self) -> None:
        """Kill whatever is left."""
        self._locust.close()

    def _state(self) -> WarmUpState:
        return WarmUpState(self._locust.reports, self._plan.given_timeout_s)

    def _warm_up(self, give_up_at: float) -> WarmUpState:
        hung_up = 0.0
        while self._adjusted(state := self._state()) or not state.is_steady:
            if state.is_hopeless(self._plan.ramp_s) or time.monotonic() > give_up_at:
                if state.first_success is None:
                    self._check_protocol(state.explain(remedy=False), state.errors)
                problem = BadInput if state.is_bad_input else Inconclusive
                raise problem(f"no steady baseline after {state.now - state.began:.0f} s: {state.explain()}")
            if hung_up < state.oldest <= state.spoiled < state.settled:  # only a stream is too old to be judged
                hung_up = state.spoiled
                self._locust.command(HangUp(hung_up))
            self._recorder.waiter.within(1, lambda: min(report.t for report in self._locust.reports) > state.now)
        return state

    def _check_protocol(self, symptom: str, errors: Iterable[str]) -> None:
        if right := right_protocol(self._plan, errors):
            raise BadInput(f"the port speaks {right}, not {self._plan.protocol} ({symptom}): give --protocol {right}")

    def _adjusted(self, state: WarmUpState) -> bool:
        """Add clients once every client has had an answer, and take them away if errors follow."""
        if not self._may_raise:
            return False
        if self._added and state.last_error_began > self._raised_at:
            self.lower()
            return True
        if state.usual_s is None or state.unproven or state.now - max(state.began, state.last_error) < QUIET_S / 2:
            return False
        wanted = self._to_add(state.usual_s)
        if wanted.total <= 1.5 * self._added:
            return False
        self._added, self._raised_at = wanted.total, time.time()
        self._locust.command(wanted)
        return True

    def _longest_request_s(self) -> float:
        plan = self._plan
        return (plan.retries + 1) * self._timeout_s + plan.retries * plan.retry_delay_s + SLACK_S

"""How one container ended: the instance of it that was running at the notice."""

import math
from collections.abc import Iterable

from spot_chaos.history import events as ev
from spot_chaos.history.facts import Container
from spot_chaos.judge.evidence import Evidence
from spot_chaos.judge.logs import Meaning
from spot_chaos.judge.result import Outcome

type OfContainer = ev.StopSignal | ev.ForceKill | ev.Exit | ev.ContainerStarted | ev.MainProcess | ev.OutOfMemory

SIGKILL_CODE = 137
SEEN_LATE_S = 2.0  # what comes through the API is stamped when it is seen
API_RESOLUTION_S = 1.0
USUAL_STOP_SIGNALS = (2, 3, 15)


class Ending:
    """How one container ended: its signal, its marker, its exit or its kill."""

    def __init__(
        self, evidence: Evidence, pod: str, container: Container, *, since: float, kill: ev.NodeKill | None
    ) -> None:
        self._evidence, self._pod, self._kill = evidence, pod, kill
        self.container, self.name, self.is_main = container, container.name, container.role == "main"
        self._signals_seen = bool(evidence.deployed and evidence.deployed.signals_seen)
        death = kill.t if kill else math.inf

        exits_since = since if self._signals_seen else since - API_RESOLUTION_S
        self.exit = _first(self._own(ev.Exit), exits_since, death)
        self.force_kill = _first(self._own(ev.ForceKill), since, self.exit.t if self.exit else death)
        end = self.exit or self.force_kill
        self.alive_until = end.t if end else death
        self.signal = _first(self._own(ev.StopSignal), since, self.alive_until)
        self.process = next(reversed(self._own(ev.MainProcess)), None)

        restarts = [start for start in self._own(ev.ContainerStarted) if start.restarts]
        crash = next((exit for exit in reversed(self._own(ev.Exit)) if exit.t < exits_since), None)
        self.down_since = crash.t if crash and not _first(restarts, crash.t, since + SEEN_LATE_S) else None

        # A last line can be stamped after the exit, so only the next instance or the node's death ends the log.
        after_exit = _first(restarts, self.alive_until, death)
        self._read_log(since, after_exit.t if after_exit else death)
        self.outcome = self._outcome()

    def _own[E: OfContainer](self, kind: type[E]) -> list[E]:
        return [event for event in self._evidence.all(kind, self._pod) if event.container == self.name]

    def _read_log(self, since: float, until: float) -> None:
        scenario = self._evidence.scenario
        names = (self.name, None) if self.is_main else (self.name,)
        self.log = self._evidence.logs.of(self._pod, self.name)
        self.log_whole = self._evidence.whole(ev.log_source(self._pod, self.name))
        signs = [sign for sign in self.log.signs if sign.meant_for in names and since < sign.line.t <= until]

        def lines(meaning: Meaning) -> list[ev.Log]:
            return sorted((sign.line for sign in signs if sign.meaning == meaning), key=lambda line: (line.t, line.n))

        self.own_markers = [pattern for pattern in scenario.marker if pattern.container in names]
        spring_boot = any(sign.meaning == "spring-boot" for sign in self.log.signs)
        self.needs_marker = bool(self.own_markers) or (self.is_main and spring_boot and not scenario.no_marker)
        self.markers = lines("marker" if self.own_markers else "default-marker")
        self.failures, self.fail_fasts = lines("failure"), lines("fail-fast")
        self.marker = next(reversed(self.markers), None)
        self.failure = next(iter(self.failures), None)
        self.fail_fast = next(iter(self.fail_fasts), None)
        self.reacted = bool(lines("drain-start") or lines("default-marker") or self.marker or self.failure)
        self.reacted |= bool(self.fail_fast)

    @property
    def exited_cleanly(self) -> bool:
        signals = (self.signal.signal,) if self.signal else USUAL_STOP_SIGNALS
        clean = {0, *(128 + signal for signal in signals)} - {SIGKILL_CODE}
        return self.exit is not None and self.exit.code in clean

    def _outcome(self) -> Outcome:
        if self.down_since is not None:
            return "unknown"
        if not self.exit:
            if self.force_kill:
                return "killed-at-grace"
            at_deadline = self._kill and not self._kill.early
            return "killed-with-node" if at_deadline and self._evidence.cluster_whole else "unknown"
        if not self.exited_cleanly and self._out_of_memory(self.exit):
            return "oom-killed"
        if self.exit.code == SIGKILL_CODE and (self.force_kill or self._grace_was_over(self.exit)):
            return "killed-at-grace"
        # Kubernetes sets no store by a sidecar's exit code, and neither do we, unless a marker names the sidecar.
        if self.failure or (not self.exited_cleanly and (self.is_main or self.needs_marker)):
            return "exited-undrained"
        if self.fail_fast:
            return "failed-fast"
        if not self.log_whole:
            return "unknown"
        return "drained" if self.marker or not self.needs_marker else "exited-undrained"

    def _out_of_memory(self, exit: ev.Exit) -> bool:
        """The reason is seen just before the exit that it belongs to, or between that and the next."""
        next_exit = min((other.t for other in self._own(ev.Exit) if other.t > exit.t), default=math.inf)
        return _first(self._own(ev.OutOfMemory), exit.t - SEEN_LATE_S, next_exit) is not None

    def _grace_was_over(self, exit: ev.Exit) -> bool:
        deleting = self._evidence.first(ev.PodDeleting, self._pod)
        return deleting is not None and exit.t >= deleting.t + deleting.grace_s - SEEN_LATE_S

    @property
    def broke_rules_at(self) -> float | None:
        """When the evidence first proves that this container fails the drill."""
        if self.down_since is not None:
            return None
        times = [self.failure.t] if self.failure else []
        if self.fail_fast and not self._evidence.scenario.retries:
            times.append(self.fail_fast.t)
        if self.outcome not in ("drained", "failed-fast", "unknown"):
            times.append(self.force_kill.t if self.force_kill else self.alive_until)
        return min(times, default=None)


def _first[E: (ev.StopSignal, ev.ForceKill, ev.Exit, ev.ContainerStarted, ev.MainProcess, ev.OutOfMemory)](
    events: Iterable[E], since: float, until: float
) -> E | None:
    return next((event for event in events if since <= event.t <= until), None)

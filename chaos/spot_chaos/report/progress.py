"""The state of one running drill, followed from its events."""

from collections import Counter

from spot_chaos._util.phrases import counted
from spot_chaos.history import events
from spot_chaos.report.timeline import signal_name

FOLLOWED = frozenset(
    {
        events.PhaseStart, events.Deployed, events.PodPlaced, events.Notice, events.Eviction, events.PodDeleting,
        events.StopSignal, events.ForceKill, events.Exit, events.NodeKill, events.LoadStatus, events.Trouble,
        events.Closed,
    }
)  # fmt: skip
_ALIVE = ("running", "eviction refused", "in preStop", "draining")
MOST_PODS_BY_NAME = 4


class Progress:
    """What one running drill has reached: its phase, its load's counts and the state of each reclaimed pod."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.active = False
        self._phase = "starting"
        self._phase_began = 0.0
        self._main: str | None = None
        self._nodes: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._deadlines: dict[str, float] = {}
        self._doomed: set[str] = set()
        self._load: dict[str, events.LoadStatus] = {}

    def follow(self, event: events.Event) -> str | None:
        """Returns a line where the event is news."""
        self.active = not isinstance(event, events.Closed)
        self._phase_began = self._phase_began or event.t
        match event:
            case events.PhaseStart():
                self._phase, self._phase_began = event.name, event.t
                return event.name
            case events.Deployed():
                self._main = event.workload.main.name
            case events.PodPlaced():
                self._nodes[event.pod] = event.node
            case events.LoadStatus():
                self._load[event.src] = event
            case events.Notice():
                self._doomed.add(event.node)
                self._deadlines[event.node] = event.deadline
                return f"notice on {event.node}: {event.deadline - event.t:.0f} s to go" if event.published else None
            case events.NodeKill():
                self._deadlines.pop(event.node, None)
                for pod in [pod for pod, node in self._nodes.items() if node == event.node]:
                    self._advance(pod, "killed with its node")
                return f"killed {event.node}" + " early, as its pods had ended" * event.early
            case events.Eviction(status=429):
                return self._advance(event.pod, "eviction refused")
            case events.PodDeleting():
                return self._advance(event.pod, "in preStop")
            case events.StopSignal(container=self._main):
                return self._advance(event.pod, "draining") and f"{event.pod}: {signal_name(event.signal)}"
            case events.ForceKill(container=self._main):
                return self._advance(event.pod, "killed at the end of grace")
            case events.Exit(container=self._main) if self._nodes.get(event.pod) in self._doomed or (
                event.pod in self._states
            ):
                return self._advance(event.pod, f"exited {event.code}")
            case events.Trouble():
                return f"trouble: {event.message}"
        return None

    def status(self, now: float) -> list[str]:
        """The phase first, then the details."""
        lines = [f"{self._phase} ({max(now - self._phase_began, 0):.0f} s)"]
        if self._deadlines:
            deadline, node = min((deadline, node) for node, deadline in self._deadlines.items())
            lines.append(f"{max(deadline - now, 0):.0f} s to the deadline of {node}")
        if loads := self._load.values():
            sent, lost, still_open = (
                sum(each) for each in zip(*((s.sent, s.lost, s.open) for s in loads), strict=True)
            )
            lines.append(f"{sent:,} sent, {still_open:,} open, {lost:,} lost")
        states = {pod: self._states.get(pod, "running") for pod, node in self._nodes.items() if node in self._doomed}
        if len(states) <= MOST_PODS_BY_NAME:
            return lines + [f"{pod}: {state}" for pod, state in states.items()]
        return [*lines, ", ".join(f"{counted(n, 'pod')} {state}" for state, n in Counter(states.values()).items())]

    def _advance(self, pod: str, state: str) -> str | None:
        """Sources race, so a state that arrives late must not take a pod back."""
        current = self._states.get(pod, "running")
        if current not in _ALIVE or (state in _ALIVE and _ALIVE.index(state) <= _ALIVE.index(current)):
            return None
        self._states[pod] = state
        return f"{pod}: {state}" if self._nodes.get(pod) in self._doomed else None

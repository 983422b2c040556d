"""The one pass over a history. Nothing that comes out of it depends on the order of the events."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos.history import events as ev
from spot_chaos.judge.ledger import Attempts, Connections
from spot_chaos.judge.logs import Logs
from spot_chaos.judge.sources import Numbering

TROUBLE_NOTICED_WITHIN_S = 2.0
_LATEST_TIME = 1e11


class Evidence:
    """A history's events, sorted by kind, and which of its sources are whole."""

    def __init__(self, events: Iterable[ev.Event], workload: str | None = None) -> None:
        stream = iter(events)
        header = next(stream, None)
        if not isinstance(header, ev.Header):
            raise BadInput("a history must begin with its header")
        self.began_at, self.version = header.t, header.version
        self.scenario, self._workload = header.scenario, workload
        self.ledger, self.connections, self.logs = Attempts(), Connections(), Logs(self.scenario)
        self._numbering: defaultdict[str, Numbering] = defaultdict(Numbering)
        self._traffic_sources: set[str] = set()
        self._kept: defaultdict[tuple[type, str | None], list[Any]] = defaultdict(list)
        self._read(stream)
        for kept in self._kept.values():
            kept.sort(key=lambda event: (event.t, event.src, event.n))
        self.connections.sort()
        self.ledger.bad.sort(key=lambda attempt: (attempt.end, attempt.id))

    def _read(self, stream: Iterator[ev.Event]) -> None:
        traffic: dict[type, Callable[[Any], None]] = {
            ev.RequestStart: self.ledger.add_start,
            ev.RequestEnd: self.ledger.add_end,
            ev.Connection: self.connections.add,
        }
        numberings, note_traffic_source, workload = self._numbering, self._traffic_sources.add, self._workload
        for event in stream:
            if not 0 <= event.t < _LATEST_TIME:
                continue
            numbering = numberings[event.src]
            if event.n == numbering.expected and not numbering.ahead:
                numbering.expected += 1
            elif not numbering.admit(event.n):
                continue
            if workload and event.of and event.of != workload:
                continue
            if add := traffic.get(type(event)):
                add(event)
                note_traffic_source(event.src)
            elif isinstance(event, ev.Log):
                self.logs.add(event)
            elif isinstance(event, ev.End):
                numbering.count = min(event.n, numbering.count or event.n)
            else:
                self._kept[type(event), None].append(event)
                if isinstance(pod := getattr(event, "pod", None), str):
                    self._kept[type(event), pod].append(event)

    def all[E: ev.Event](self, kind: type[E], pod: str | None = None) -> list[E]:
        """In order of time."""
        return self._kept.get((kind, pod), [])

    def first[E: ev.Event](self, kind: type[E], pod: str | None = None) -> E | None:
        return next(iter(self.all(kind, pod)), None)

    def on_node[E: ev.Event](self, kind: type[E], node: str) -> list[E]:
        return [event for event in self.all(kind) if getattr(event, "node", None) == node]

    def death_of(self, node: str) -> float:
        return min((kill.t for kill in self.on_node(ev.NodeKill, node)), default=math.inf)

    @cached_property
    def deployed(self) -> ev.Deployed | None:
        deployed = self.first(ev.Deployed)
        if deployed and not any(container.role == "main" for container in deployed.workload.containers):
            raise BadInput("the history's workload has no main container")
        return deployed

    @cached_property
    def flaws(self) -> dict[str, str]:
        """What is wrong with each source that is not whole."""
        names = {*self._numbering, *(name for closed in self.all(ev.Closed) for name in closed.sources)}
        return {name: flaw for name in sorted(names) if (flaw := self._numbering.get(name, Numbering()).flaw)}

    def whole(self, source: str) -> bool:
        return source in self._numbering and source not in self.flaws

    @cached_property
    def logs_whole(self) -> bool:
        return bool(self.all(ev.Closed)) and not any(map(_is_log, self.flaws))

    @cached_property
    def cluster_whole(self) -> bool:
        """Whether the lack of an eviction, a signal or an exit means that there was none."""
        elsewhere = (_is_log(name) or name in self._traffic_sources for name in self.flaws)
        return bool(self.all(ev.Closed)) and all(elsewhere)

    @cached_property
    def trusted_until(self) -> float:
        """What happens later may be the harness's doing."""
        trouble = self.first(ev.Trouble)
        return trouble.t - TROUBLE_NOTICED_WITHIN_S if trouble else math.inf


def _is_log(source: str) -> bool:
    return source.startswith(ev.log_source("", "").removesuffix("/"))

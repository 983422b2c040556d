"""Recording a reclaim that several workloads share, so that each one's history reads like that of a drill alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import override

from spot_chaos.history.events import Connection, Event
from spot_chaos.history.phases import Phases
from spot_chaos.history.recorder import Recorder, Source


class SharedRecorder(Recorder):
    """Keeps no history. An event about a pod goes to its workload's recorder, and any other goes to all.

    `members` has each workload's recorder, by the owner label of its pods.
    """

    def __init__(self, members: Mapping[str, Recorder]) -> None:
        self._members = members
        self._of_pod: dict[str, Recorder] = {}
        super().__init__()

    @override
    def source(self, name: str) -> Source:
        members = self._members.values()
        return _SharedSource(self, {each: each.drill if name == "drill" else each.source(name) for each in members})

    @override
    def assign(self, pod: str, owner: str) -> None:
        if owner in self._members:
            self._of_pod[pod] = self._members[owner]

    @override
    def about(self, pod: str) -> Recorder:
        return self._of_pod.get(pod, self)

    @override
    def trouble(self, message: str, *, since: float | None = None) -> None:
        for member in self._members.values():
            member.trouble(message, since=since)
        self.waiter.abort(message)

    @override
    def close(self) -> None:
        self._file.close()
        self.waiter.abort("the drill is over")


class _SharedSource(Source):
    """Hands each event on to the sources that should have it, which number it."""

    def __init__(self, shared: SharedRecorder, sources: Mapping[Recorder, Source]) -> None:
        self._shared, self._sources = shared, sources

    @override
    def emit_all(self, events: Iterable[Event]) -> None:
        batch = list(events)
        shares: defaultdict[Recorder, list[Event]] = defaultdict(list)
        for event in batch:
            pod = getattr(event, "pod", None)
            for member in [self._shared.about(pod)] if pod else self._sources:
                shares[member].append(copy(event))
        for member in shares.keys() & self._sources.keys():
            self._sources[member].emit_all(shares[member])
        if not all(isinstance(event, Connection) for event in batch):
            self._shared.waiter.notify()

    @override
    def end(self) -> None:
        for source in self._sources.values():
            source.end()


class SharedPhases(Phases):
    """The steps that several drills take together."""

    def __init__(self, members: Sequence[Phases]) -> None:
        self._members = members

    @override
    def enter(self, name: str, *, overhead: bool = True) -> None:
        for member in self._members:
            member.enter(name, overhead=overhead)

    @override
    def leave(self) -> None:
        for member in self._members:
            member.leave()

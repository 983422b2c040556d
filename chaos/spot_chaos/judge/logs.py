"""What is kept of the containers' logs: the lines that mean something, and the last ones."""

import heapq
import re
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from spot_chaos._util.text import without_colours
from spot_chaos.history.events import Log
from spot_chaos.history.recorded_scenario import RecordedPattern, RecordedScenario
from spot_chaos.judge import lines

TAIL_LINES = HEAD_LINES = 200
Meaning = Literal["marker", "default-marker", "failure", "fail-fast", "drain-start", "spring-boot"]

_ANY_BUILT_IN = re.compile("|".join(lines.BUILT_IN))
_GC_PAUSE = re.compile(lines.GC_PAUSE)
_BUILT_IN: dict[Meaning, re.Pattern[str]] = {
    "default-marker": re.compile("|".join(lines.DEFAULT_MARKERS)),
    "failure": re.compile("|".join(lines.DRAIN_FAILURES)),
    "fail-fast": re.compile(lines.FAIL_FAST),
    "spring-boot": re.compile(lines.SPRING_BOOT),
    "drain-start": re.compile("|".join(lines.DRAIN_STARTS)),
}


class Sign(NamedTuple):
    """A log line that means something. `meant_for` is the container that its pattern names; None is the main one."""

    meaning: Meaning
    meant_for: str | None
    line: Log


@dataclass
class JobLines:
    """The ids of the jobs that a container logged, and when."""

    ids: list[str] = field(default_factory=list)
    times: array[float] = field(default_factory=lambda: array("d"))

    def __iter__(self) -> Iterator[tuple[str, float]]:
        return zip(self.ids, self.times, strict=True)


@dataclass
class ContainerLog:
    """What is kept of one container's log."""

    signs: list[Sign] = field(default_factory=list)
    head: list[str] = field(default_factory=list)
    tail: list[tuple[float, int, str]] = field(default_factory=list)  # a heap
    pauses: list[tuple[float, float]] = field(default_factory=list)  # when each ended, and its length
    accepted: JobLines = field(default_factory=JobLines)
    finished: JobLines = field(default_factory=JobLines)


class Logs:
    """Reads each log line once, without its terminal colours, and keeps what the rules and reports need."""

    def __init__(self, scenario: RecordedScenario) -> None:
        self.by_container: defaultdict[tuple[str, str], ContainerLog] = defaultdict(ContainerLog)
        self._patterns: list[tuple[Meaning, RecordedPattern]] = [("marker", pattern) for pattern in scenario.marker]
        self._patterns += [("failure", pattern) for pattern in scenario.failure_line]
        self._jobs = [re.compile(regex) for regex in (scenario.job_accepted, scenario.job_finished) if regex]

    def of(self, pod: str, container: str) -> ContainerLog:
        return self.by_container.get((pod, container)) or ContainerLog()

    def add(self, line: Log) -> None:
        log, text = self.by_container[line.pod, line.container], without_colours(line.text)
        if line.n <= HEAD_LINES:
            log.head.append(text[:1000])
        if text != line.text:
            line = replace(line, text=text)
        keep = heapq.heappush if len(log.tail) < TAIL_LINES else heapq.heappushpop
        keep(log.tail, (line.t, line.n, text))
        if _ANY_BUILT_IN.search(text):
            log.signs += [Sign(meaning, None, line) for meaning, regex in _BUILT_IN.items() if regex.search(text)]
            if pause := _GC_PAUSE.search(text):
                log.pauses.append((line.t, float(pause[1].replace(",", ".")) / 1000))
        for meaning, pattern in self._patterns:
            if pattern.matches(text):
                log.signs.append(Sign(meaning, pattern.container, line))
        if self._jobs:
            for regex, jobs in zip(self._jobs, (log.accepted, log.finished), strict=True):
                if (job := regex.search(text)) and job[1]:
                    jobs.ids.append(sys.intern(job[1]))
                    jobs.times.append(line.t)

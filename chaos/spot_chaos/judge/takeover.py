"""What became of the jobs that reclaimed pods had. The drill's wait and the verdict both go by this."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class JobLine(NamedTuple):
    """A pod logged that it accepted a job, or that it finished one."""

    job: str
    t: float
    pod: str


class Takeover:
    """Follows each job that a reclaimed pod accepted. `ends` has when each such pod ended; all other pods stay."""

    def __init__(self, accepted: Iterable[JobLine], finished: Iterable[JobLine], ends: Mapping[str, float]) -> None:
        self._ends = ends
        takes = sorted(accepted, key=lambda line: (line.t, line.pod, line.job))
        self._takes: dict[str, list[JobLine]] = {line.job: [] for line in takes if line.pod in ends}
        self._finishes: dict[str, list[JobLine]] = {job: [] for job in self._takes}
        for lines, by_job in ((takes, self._takes), (finished, self._finishes)):
            for line in lines:
                if line.job in by_job:
                    by_job[line.job].append(line)
        self._first_elsewhere_at = next((line.t for line in takes if line.pod not in ends), math.inf)
        self._last_new_job_at = next((line.t for line in reversed(takes) if line.job not in self._takes), -math.inf)

        # A job is in the hands of the pod that accepted it last.
        held = sorted((lines[-1] for lines in self._takes.values()), key=lambda line: (line.t, line.pod, line.job))
        self.abandoned = [line for line in held if line.pod in ends and not self._finishes[line.job]]
        self.running = [line for line in held if line.pod not in ends and not self._finished_since(line)]
        self.unfinished_elsewhere = [line for line in self.running if not self._finishes[line.job]]
        self.stalls_s = [stall_s for job in self._takes if (stall_s := self._stall_s(job)) is not None]

    def _finished_since(self, take: JobLine) -> bool:
        return any(line.t >= take.t for line in self._finishes[take.job])

    def _stall_s(self, job: str) -> float | None:
        """From the end of the pod that left it unfinished, until another logged it. 0 if it was handed over sooner."""
        left = next(line for line in self._takes[job] if line.pod in self._ends)
        ended_at, finishes = self._ends[left.pod], self._finishes[job]
        if any(line.pod == left.pod or line.t <= ended_at for line in finishes):
            return None
        later = [line.t for line in self._takes[job] + finishes if line.pod != left.pod and line.t > left.t]
        return max(0, min(later) - ended_at) if later else None

    @property
    def redeliverable_at(self) -> float:
        """A broker's time runs once the reclaimed pods are gone, and there is another consumer."""
        return max([self._first_elsewhere_at, *self._ends.values()])

    def outlasts(self, redelivery_s: float) -> bool:
        """Whether a job did come back later than that, so that others still may."""
        return any(
            lines[-1].pod not in self._ends and lines[-1].t > self.redeliverable_at + redelivery_s
            for lines in self._takes.values()
        )

    def is_over(self, redelivery_s: float) -> bool:
        """Whether the broker's time has run out. Only a new job after it shows that the broker still delivers."""
        return self._last_new_job_at > self.redeliverable_at + redelivery_s and not self.outlasts(redelivery_s)

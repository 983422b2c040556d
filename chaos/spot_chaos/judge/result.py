"""The judge's one result. Each report is a view of it. Times are in seconds from the first notice."""

from typing import Literal

from msgspec import Struct

from spot_chaos.history.facts import Place, Workload
from spot_chaos.history.recorded_scenario import RecordedScenario

Verdict = Literal["pass", "fail", "inconclusive"]
Outcome = Literal[
    "drained", "failed-fast", "exited-undrained", "killed-at-grace", "killed-with-node", "oom-killed", "unknown"
]
KILLS: tuple[Outcome, ...] = ("oom-killed", "killed-at-grace", "killed-with-node")
LossPhase = Literal["baseline", "notice", "prestop", "drain", "after-exit", "after-kill", "survivor", "unknown"]


class Moment(Struct, frozen=True):
    """One step of a timeline."""

    at: float
    text: str


class Finding(Struct, kw_only=True):
    """Something that went wrong or is worth knowing, and what to change."""

    kind: str
    severity: Literal["error", "warning"]
    summary: str
    fix: str
    pods: list[str] = []
    requests: int = 0  # the lost requests that it explains
    evidence: list[Moment] = []
    place: Place | None = None
    waived: bool = False


class Requests(Struct, kw_only=True):
    """How the requests ended, after any retries: sent = ok + failed + unanswered + resendable."""

    sent: int = 0
    ok: int = 0
    failed: int = 0
    unanswered: int = 0
    resendable: int = 0
    lost_first_attempt: int = 0

    @property
    def lost(self) -> int:
        return self.failed + self.unanswered


class Loss(Struct, kw_only=True):
    """Attempts that were lost alike."""

    pod: str | None
    phase: LossPhase
    error: str
    reused: bool
    count: int
    hop: str | None = None  # with --through: on the way to the first hop, or behind it
    inferred: bool = False  # the pod follows from the times, for want of a recorded connection


class Pause(Struct, frozen=True):
    """A pause for garbage collection."""

    at: float
    seconds: float


class TimeSpent(Struct, kw_only=True):
    """Where a pod's time went, from its node's notice on. None is a stage that it never reached, or an unseen one."""

    detection_s: float | None = None
    eviction_wait_s: float | None = None
    prestop_s: float | None = None
    drain_s: float | None = None
    cleanup_s: float | None = None


class LogLine(Struct, frozen=True):
    """A line that a reclaimed pod logged."""

    at: float
    container: str
    text: str
    role: Literal["marker", "failure"] | None = None


class Pod(Struct, kw_only=True):
    """A reclaimed pod. The signal, the marker and the exit are its main container's."""

    name: str
    node: str
    outcome: Outcome
    exit_code: int | None = None
    in_flight_at_signal: int | None = None
    shutdown_s: float | None = None  # from the stop signal to the exit
    margin_s: float | None = None  # from the exit to the earlier of the two kills
    lost: int = 0
    stop_signal: int | None = None
    notice_at: float = 0.0
    evicted_at: float | None = None
    signal_at: float | None = None
    marker_at: float | None = None
    exit_at: float | None = None
    grace_ends_at: float | None = None
    stages: TimeSpent
    marker_required: bool = True
    gc_pauses: list[Pause] = []
    log: list[LogLine] = []  # the last lines, and every marker and failure line; logs/ has them all


class Node(Struct, kw_only=True):
    """A reclaimed node: its notice, the reaction to it, and its death."""

    name: str
    notice_at: float
    deadline_at: float
    first_read_at: float | None = None
    acted_at: float | None = None  # the first taint, cordon or pod deletion
    killed_at: float | None = None
    killed_early: bool = False


class Slice(Struct, kw_only=True):
    """The attempts that started in one step of the time axis."""

    at: float
    ok: int
    failed: int
    unanswered: int
    resendable: int
    median_s: float | None
    slowest_s: float | None


class Jobs(Struct, kw_only=True):
    """How the jobs that the logs name ended."""

    accepted: int
    finished: int
    lost: int  # for good
    done_twice: int
    waiting: int = 0  # unfinished when the drill ended, and not proved lost
    taken_over: int = 0
    stall_s: float | None = None  # the longest from a pod's end until another took over one of its jobs


class ControlResult(Struct, kw_only=True):
    """How the same load fared in a rolling update."""

    pods: int
    drained: int
    requests: Requests


class PhaseTime(Struct, kw_only=True):
    """How long one step of the drill took."""

    name: str
    seconds: float
    overhead: bool


class CloudFit(Struct, kw_only=True):
    """Whether the measured shutdown fits a cloud's window."""

    cloud: str
    window_s: float
    fits: bool


class Result(Struct, kw_only=True):
    """The verdict on one drill, and all that the reports show.

    For a fail the first finding is the root cause; for an inconclusive drill it says why nothing is proved.
    """

    verdict: Verdict
    findings: list[Finding]
    requests: Requests
    pods: list[Pod]
    nodes: list[Node]
    scenario: RecordedScenario
    workload: Workload | None = None
    noticed_at: float | None = None  # the zero of all other times, in seconds since the epoch
    alterations: list[str] = []
    losses: list[Loss] = []
    traffic: list[Slice] = []  # evenly spaced, and at most a few hundred
    jobs: Jobs | None = None
    control: ControlResult | None = None
    clouds: list[CloudFit] = []
    phases: list[PhaseTime] = []
    disruption: str | None = None
    runtime: str | None = None
    outage_s: float | None = None  # for how long no pod could serve
    recovery_s: float | None = None  # from the first pod's leaving until the workload was whole again
    recovered_at: float | None = None
    not_checked: list[str] = []
    why_not_checked: dict[str, str] = {}

    @property
    def exit_code(self) -> int:
        return 0 if self.scenario.report_only else {"pass": 0, "fail": 1, "inconclusive": 3}[self.verdict]

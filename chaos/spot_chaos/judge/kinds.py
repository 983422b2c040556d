"""The kinds of finding. They are public, and docs/faults.md has a heading for each."""

import difflib
from typing import Literal, get_args

from spot_chaos._util.errors import BadInput
lazy from spot_chaos.scenario.model import Scenario

# What can fail a drill. A cause stands before what it can lead to, and findings are listed in this order.
FaultKind = Literal[
    "notice-missed",
    "eviction-blocked",
    "broken-prestop",
    "signal-swallowed",
    "oom-killed",
    "sidecar-died-first",
    "keep-alive-holds-drain",
    "stream-holds-drain",
    "window-overrun",
    "grace-overrun",
    "work-cancelled",
    "backlog-dropped",
    "no-drain",
    "drain-gave-up",
    "bad-exit",
    "false-marker",
    "failed-fast",
    "accepted-work-lost",
    "backoff-used-up",
    "no-recovery",
    "stale-upstream",
    "capacity-gap",
    "ready-while-stopping",
    "endpoint-race",
    "rejects-while-draining",
    "keep-alive-cut",
    "socket-cut",
    "cold-replacement",
    "lost-marker",
    "slow-answers",
    "unexplained-loss",
]
# What never changes a verdict.
WarningKind = Literal["resendable", "job-done-twice", "early-marker", "drain-not-exercised", "idle-pod", "control"]
# Why a drill proves nothing, in the same order of cause and effect.
DoubtKind = Literal[
    "harness-trouble",
    "evidence-gap",
    "no-doomed-pod",
    "container-down",
    "errors-before-notice",
    "no-traffic",
    "unclear-jobs",
    "awaiting-redelivery",
    "starved-machine",
    "unproven-drain",
]
Kind = FaultKind | WarningKind | DoubtKind

FAULTS: tuple[str, ...] = get_args(FaultKind)
WARNINGS: tuple[str, ...] = get_args(WarningKind)
DOUBTS: tuple[str, ...] = get_args(DoubtKind)
KINDS = (*FAULTS, *WARNINGS, *DOUBTS)


def check_waivers(scenario: Scenario) -> None:
    problems = [_refusal(kind) for kind in scenario.waive if kind not in FAULTS + WARNINGS]
    if problems:
        raise BadInput("\n".join(problems))


def _refusal(kind: str) -> str:
    if kind in DOUBTS:
        return f"waive: {kind!r} means that the drill proves nothing, and cannot be waived"
    close = difflib.get_close_matches(kind, FAULTS + WARNINGS, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"the kinds are {', '.join(FAULTS)}"
    return f"waive: unknown kind {kind!r}: {hint}"

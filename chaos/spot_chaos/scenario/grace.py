"""The arithmetic of a shutdown budget. Every term is in seconds.

`pod_grace_s` is a cloud's own cap on a pod's grace period, as under GKE's graceful node shutdown.
"""

import math
from typing import NamedTuple

MARGIN_S = 30
LEAST_MARGIN_S = 1
KUBELET_FLOOR_S = 2


class Proposal(NamedTuple):
    """Where nothing fits, `grace_s` is the longest that the window allows, and `faster_by_s` is above zero."""

    grace_s: int
    margin_s: float  # what `grace_s` leaves after preStop and the drain
    faster_by_s: float

    @property
    def fits(self) -> bool:
        return self.faster_by_s == 0


def granted_grace_s(grace_s: float, pod_grace_s: float | None) -> float:
    return grace_s if pod_grace_s is None else min(grace_s, pod_grace_s)


def available_s(
    grace_s: float, prestop_s: float, window_s: float, eviction_delay_s: float, pod_grace_s: float | None = None
) -> float:
    """From the stop signal to the earlier of the kubelet's SIGKILL and the node's death."""
    grace_s = granted_grace_s(grace_s, pod_grace_s)
    hook_s = min(prestop_s, grace_s)
    until_sigkill = max(grace_s - math.floor(hook_s), KUBELET_FLOOR_S)
    until_node_dies = window_s - eviction_delay_s - hook_s
    return _tidy(max(0, min(until_sigkill, until_node_dies)))


def grace_for(prestop_s: float, drain_s: float) -> int:
    return math.ceil(_tidy(prestop_s + drain_s)) + MARGIN_S


def longest_grace_s(window_s: float, eviction_delay_s: float, pod_grace_s: float | None = None) -> int:
    """The longest grace period that is granted in full and ends before the node does."""
    before_node_dies = math.ceil(_tidy(window_s - eviction_delay_s)) - 1
    return max(0, math.floor(granted_grace_s(before_node_dies, pod_grace_s)))


def propose(
    prestop_s: float, drain_s: float, window_s: float, eviction_delay_s: float, pod_grace_s: float | None = None
) -> Proposal:
    """The grace to set. The margin shrinks to fit the window, but not below LEAST_MARGIN_S."""
    grace_s = min(grace_for(prestop_s, drain_s), longest_grace_s(window_s, eviction_delay_s, pod_grace_s))
    margin_s = _tidy(grace_s - prestop_s - drain_s)
    return Proposal(grace_s, margin_s, faster_by_s=_tidy(max(0, LEAST_MARGIN_S - margin_s)))


def _tidy(seconds: float) -> float:
    """Without the noise of binary fractions, which would round up to a whole second."""
    return round(float(seconds), 6)

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spot_chaos.scenario.grace import LEAST_MARGIN_S, Proposal, available_s, grace_for, propose


@pytest.mark.parametrize(
    ("grace", "hook", "left"),
    [(300, 5, 295), (120, 3, 117), (30, 5.9, 25), (30, 29, 2), (30, 60, 2), (1, 0, 2)],
)
def test_the_kubelet_s_rule(grace, hook, left):
    assert available_s(grace, hook, window_s=3600, eviction_delay_s=3) == left


def test_the_node_s_death_and_a_cloud_s_cap_come_first():
    assert available_s(300, 5, 300, 3) == 292
    assert available_s(60, 40, 30, 3) == 0
    assert available_s(60, 5, 30, 0, pod_grace_s=15) == 10


@pytest.mark.parametrize(("prestop", "drain", "grace"), [(5, 41, 76), (5, 46.2, 82), (0.1 + 0.2, 2.7, 33)])
def test_grace_is_the_chain_rounded_up_and_a_margin(prestop, drain, grace):
    assert grace_for(prestop, drain) == grace


def test_a_proposal_shrinks_its_margin_and_then_asks_for_a_faster_drain():
    assert propose(5, 41, 300, 3) == Proposal(76, 30, 0)
    assert propose(5, 100, 120, 3) == Proposal(116, 11, 0)
    assert propose(5, 41, 30, 3) == Proposal(26, -20, 21)
    assert propose(5, 10, 30, 0, 15) == Proposal(15, 0, 1)


def tenths(most):
    return st.integers(0, most * 10).map(lambda count: count / 10)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(tenths(20), tenths(200), tenths(300), tenths(10), st.sampled_from([None, 15.0]))
def test_following_a_proposal_fits(prestop, drain, window, delay, cap):
    drain -= propose(prestop, drain, window, delay, cap).faster_by_s
    if drain >= 0:
        proposal = propose(prestop, drain, window, delay, cap)
        assert proposal.fits
        assert proposal.grace_s + delay < window
        assert available_s(proposal.grace_s, prestop, window, delay, cap) >= drain + LEAST_MARGIN_S - 1e-6

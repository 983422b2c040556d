"""The main job, which `make e2e` runs: a node is reclaimed from under the loaded Spring Boot gateway."""

import pytest

from support.drills import GATEWAY, objects, write

pytestmark = pytest.mark.alone


def test_the_fixed_gateway_drains_its_backlog(spot):
    app = spot.deploy(GATEWAY, marker="shutdown finished")
    with app.load(path="/tasks", in_flight=1200):
        result = spot.reclaim(app, window=30, full_window=True)

    result.assert_drained()
    (pod,), (node,) = result.pods, result.report.nodes
    assert pod.in_flight_at_signal >= 750
    assert result.requests.ok == result.requests.sent
    assert not node.killed_early
    assert node.killed_at >= node.deadline_at


def test_the_incidents_hook_loses_requests(spot, tmp_path):
    manifests = objects(GATEWAY, GATEWAY_SHUTDOWN_HOOK="incident", GATEWAY_SHUTDOWN_WAIT="1s")
    app = spot.deploy(write(tmp_path, manifests), marker="graceful shutdown finished")
    with app.load(path="/tasks", in_flight=800):
        result = spot.reclaim(app, window=30)

    (pod,) = result.pods
    assert (pod.outcome, pod.exit_code) == ("exited-undrained", 143)
    assert result.findings[0].kind == "drain-gave-up"
    assert result.requests.lost == pod.lost > 100
    with pytest.raises(AssertionError) as failure:
        result.assert_drained()
    for words in (pod.name, "exited-undrained", "notice", "SIGTERM", "lost"):
        assert words in str(failure.value)

import pytest

from spot_chaos.drill.entries.direct import addresses_in_use
from spot_chaos.drill.evidence.endpoints import Routes

CONDITIONS = {
    "ready": {"ready": True, "serving": True, "terminating": False},
    "starting": {"ready": False, "serving": False, "terminating": False},
    "draining": {"ready": False, "serving": True, "terminating": True},
    "closed": {"ready": False, "serving": False, "terminating": True},
}


@pytest.mark.parametrize(
    ("pods", "used"),
    [
        (["ready", "starting", "draining", "closed"], {"ready"}),
        (["starting", "draining", "closed"], {"draining"}),
        (["starting", "closed"], set()),
    ],
)
def test_a_draining_pod_is_routed_to_only_while_none_is_ready(pods, used):
    endpoints = [{"addresses": [pod], "conditions": CONDITIONS[pod]} for pod in pods]
    assert addresses_in_use(Routes(endpoints, [], [])) == used

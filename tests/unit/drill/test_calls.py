from spot_chaos.drill.evidence.calls import calls_in
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.kube.labels import OWNER

LINE = "tcp 6 118 TIME_WAIT src={0} dst=10.96.0.7 sport=40000 dport=80 src={1} dst={0} sport=8080 dport=40000 use=1\n"


def test_a_call_is_from_the_pod_that_opened_it_to_the_pod_that_answered():
    owners = {"10.244.2.3": "front", "10.244.2.4": "front", "10.244.3.5": "back"}
    pods = [
        TrackedPod(ip, {"metadata": {"labels": {OWNER: owner}}, "status": {"podIP": ip}})
        for ip, owner in owners.items()
    ]
    pairs = [("10.244.2.3", "10.244.3.5"), ("10.244.2.3", "10.244.2.4"), ("172.18.0.1", "10.244.2.3")]
    assert calls_in("".join(LINE.format(*pair) for pair in pairs), pods) == {("front", "back")}

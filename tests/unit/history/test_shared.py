from spot_chaos.history import events as ev
from spot_chaos.history import read_history
from spot_chaos.history.recorder import Recorder
from spot_chaos.history.shared import SharedRecorder
from spot_chaos.judge.evidence import Evidence
from spot_chaos.scenario.model import Scenario


def test_each_workload_gets_its_own_pods_events_and_all_shared_ones_with_no_gap(tmp_path):
    members = {name: Recorder(workload=name) for name in "ab"}
    for name, member in members.items():
        member.begin(tmp_path / name, Scenario.of({}))
    shared = SharedRecorder(members)
    for pod in ("a-1", "b-1", "db-1"):
        shared.assign(pod, pod.partition("-")[0])
    nodes = shared.source("nodes")
    nodes.emit_all(ev.Exit(pod=pod, container="app", code=0) for pod in ("a-1", "db-1", "b-1", "a-1"))
    shared.drill.emit(ev.NodeKill(node="spot"))
    shared.about("b-1").source(ev.log_source("b-1", "app")).end()
    nodes.end()
    shared.close()
    for member in members.values():
        member.close()

    for name, exits, logs in [("a", 2, []), ("b", 1, ["log/b-1/app"])]:
        events = list(read_history(tmp_path / name))
        assert [(each.pod, each.of) for each in events if isinstance(each, ev.Exit)] == [(f"{name}-1", name)] * exits
        evidence = Evidence(events)
        assert (evidence.flaws, evidence.first(ev.NodeKill).node) == ({}, "spot")
        assert evidence.first(ev.Closed).sources == ["drill", "nodes", *logs]

import pytest

from spot_chaos.kube.labels import DRILL, SPOT_TAINT
from spot_chaos.kube.undo import Undo

NOTICE = {"key": "node.kubernetes.io/spot-recalled", "effect": "NoSchedule"}
THEIRS = {"key": "maintenance", "effect": "NoSchedule"}


class Store(dict):
    """Objects by path. It stands in for states that a real cluster reaches only days after a run was killed."""

    def merge(self, path, patch):
        self[path]["spec"].update(patch["spec"])

    def delete(self, path, **_):
        self.pop(path, None)


@pytest.fixture
def store():
    return Store({"/api/v1/nodes/n": {"metadata": {"name": "n", "uid": "1", "resourceVersion": "1"}, "spec": {}}})


@pytest.fixture
def undo(store, tmp_path):
    return Undo(lambda: store, tmp_path / "journal")


@pytest.mark.parametrize(
    ("shared", "later", "left", "cordoned"),
    [
        (True, [SPOT_TAINT, NOTICE, THEIRS], [THEIRS], None),
        (True, [SPOT_TAINT, THEIRS], [THEIRS], True),
        (False, [NOTICE, THEIRS], None, None),
    ],
)
def test_only_a_node_of_our_own_loses_other_peoples_taints(store, undo, shared, later, left, cordoned):
    node = store["/api/v1/nodes/n"]
    undo.will_change(node, shared=shared)
    node["spec"] = {"taints": later, "unschedulable": True}
    undo.run()
    assert node["spec"] == {"taints": left, "unschedulable": cordoned}


def test_a_new_node_of_the_same_name_is_left_alone(store, undo):
    node = store["/api/v1/nodes/n"]
    undo.will_change(node, shared=True)
    node["metadata"]["uid"], node["spec"] = "2", {"taints": [NOTICE]}
    undo.run()
    assert node["spec"] == {"taints": [NOTICE]}


def test_a_torn_journal_deletes_the_drills_objects_and_no_others(store, undo, tmp_path):
    store.update({"/ours": {"metadata": {"labels": {DRILL: "d"}}}, "/theirs": {"metadata": {}}})
    undo.will_create("/ours", "d")
    undo.will_create("/theirs", "d")
    with (tmp_path / "journal").open("a") as journal:
        journal.write('{"dele')
    undo.run()
    assert set(store) == {"/api/v1/nodes/n", "/theirs"}
    assert not (tmp_path / "journal").exists()

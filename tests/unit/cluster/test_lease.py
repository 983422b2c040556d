import itertools
from types import SimpleNamespace

import pytest

from spot_chaos._util.locks import try_lock
from spot_chaos.cluster import lease
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.node import KindNode
from support.manifests import deployment, service
from support.plans import plan_of

pytestmark = pytest.mark.usefixtures("programs")


@pytest.mark.parametrize("locks_tried", range(4))
def test_a_killed_runs_changes_are_undone_before_its_spot_node_is_leased(tmp_path, recorder, monkeypatch, locks_tried):
    """That run may die between any two of our tries at a lock, which no real cluster can be made to show."""
    first, second, spot = (KindNode(name, name, "network", "", True) for name in ("first", "second", "spot"))
    folder = tmp_path / "cluster"
    folder.mkdir()
    (folder / "first.undo").touch()
    theirs, tries = [try_lock(folder / f"{node.name}.lock") for node in (first, spot)], itertools.count()

    def try_while_they_die(path):
        for held in theirs if next(tries) == locks_tried else []:
            held.close()
        return try_lock(path)

    monkeypatch.setattr(lease, "try_lock", try_while_they_die)
    monkeypatch.setattr(lease, "_BUSY", 1)
    cluster = SimpleNamespace(
        folder=folder, on_demand=[first, second], spot=[spot], api=None, link=HostLink(False, False), throwaway=True
    )

    taken = lease.KindLease(cluster, plan_of(tmp_path, deployment(), service()), recorder)
    taken.release(last=True)

    assert taken.doomed == [spot]
    assert not (folder / "first.undo").exists()


def test_the_journal_of_a_node_that_another_drill_holds_is_left_alone(tmp_path, recorder):
    survivor, free, held = (KindNode(name, name, "network", "", True) for name in ("survivor", "free", "held"))
    for node in (survivor, free, held):
        (tmp_path / f"{node.name}.undo").touch()
    cluster = SimpleNamespace(
        folder=tmp_path, on_demand=[survivor], spot=[free, held], api=None, link=None, throwaway=True
    )

    with try_lock(tmp_path / "held.lock"):
        lease.KindLease(cluster, plan_of(tmp_path, deployment(), service()), recorder).release(last=True)

    assert [path.name for path in tmp_path.glob("*.undo")] == ["held.undo"]

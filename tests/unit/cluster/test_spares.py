from dataclasses import replace

import pytest

from spot_chaos._util.locks import try_lock
from spot_chaos.cluster.node import KindNode
from spot_chaos.cluster.spares import Spares, lock_file

pytestmark = pytest.mark.usefixtures("programs")

A, B, C = NODES = [KindNode(name, name, "net", f"10.0.0.{n}", True) for n, name in enumerate("abc", start=9)]


@pytest.fixture
def booted(monkeypatch):
    names = []
    monkeypatch.setattr(KindNode, "revive", lambda node, wait: names.append(node.name))
    return names


@pytest.mark.parametrize(("drills_waiting", "boots"), [(0, ["a"]), (1, []), (2, []), (3, ["a"])])
def test_a_boot_is_put_off_while_the_waiting_drills_have_nodes_enough(tmp_path, booted, drills_waiting, boots):
    spares = Spares(tmp_path, NODES)
    spares.take([A])
    spares.give_back([A], drills_waiting=drills_waiting)
    assert booted == boots


def test_once_no_drill_waits_every_dead_node_is_booted_but_one_that_is_leased(tmp_path, booted):
    spares = Spares(tmp_path, NODES)
    spares.take(NODES)
    with try_lock(lock_file(tmp_path, B)), try_lock(lock_file(tmp_path, C)):
        spares.give_back([B], drills_waiting=0)
    assert booted == ["a", "b"]


def test_a_node_that_could_lose_its_address_is_booted_at_once(tmp_path, booted):
    nodes = [replace(node, fixed_address=False) for node in NODES]
    spares = Spares(tmp_path, nodes)
    spares.take(nodes[:1])
    spares.give_back(nodes[:1], drills_waiting=1)
    assert booted == ["a"]


def test_a_drill_gets_a_settled_node_before_a_booting_one_and_a_dead_one_last(tmp_path, booted):
    spares = Spares(tmp_path, NODES)
    for node, drills_waiting in ((B, 0), (A, 1)):
        spares.take([node])
        spares.give_back([node], drills_waiting=drills_waiting)
    assert sorted(NODES, key=spares.readiest_first) == [C, B, A]

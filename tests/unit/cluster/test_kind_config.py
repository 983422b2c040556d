import json

from spot_chaos.cluster.kind_config import Shape, write_kind_config


def test_drills_side_by_side_through_loopback_cannot_ask_for_the_same_node_port(tmp_path):
    config = json.loads(write_kind_config(tmp_path, Shape(3, 3), frozenset(), loopback_ports=True).read_text())
    ports = [mapping["containerPort"] for node in config["nodes"] for mapping in node.get("extraPortMappings", [])]
    assert len(ports) == len(set(ports)) == 24

"""The kind configuration of our own clusters: what a throwaway cluster can afford, to start sooner."""

import hashlib
import json
import socket
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from spot_chaos.cluster.few_cores import Saving, go_environment
from spot_chaos.cluster.metadata_addresses import DROP_IN_TEXT, KUBELET_DROP_IN
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import CAPACITY, CONTROL_PLANE, SPOT_TAINT

LOOPBACK_PORTS_PER_NODE = 8
MOST_PODS = 250  # on one node, whose range has 253 addresses
IMAGES_FOLDER = "images"
IMAGES_MOUNT = "/kind/spot-chaos-images"


class Shape(NamedTuple):
    """The control plane is the first on-demand node. Each drill leases one on-demand node, and spot nodes."""

    on_demand: int = 1
    spot: int = 1

    def holds(self, other: Shape) -> bool:
        return self.on_demand >= other.on_demand and self.spot >= other.spot


_PATCHES = "/kind/spot-chaos-patches"

# One DNS pod that is ready within a second: it asks the API server on its own node, with no wait for kube-proxy.
_COREDNS_PATCH = {
    "spec": {
        "replicas": 1,
        "template": {
            "spec": {
                "nodeSelector": {CONTROL_PLANE: ""},
                "containers": [
                    {
                        "name": "coredns",
                        "readinessProbe": {"periodSeconds": 1, "failureThreshold": 60},
                        "env": [
                            {
                                "name": "KUBERNETES_SERVICE_HOST",
                                "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}},
                            },
                            {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"},
                        ],
                    }
                ],
            }
        },
    }
}

_SYSTEMD_DROP_IN = "/etc/systemd/system.conf.d/spot-chaos.conf"
_POD_NETWORK = "/kind/spot-chaos-network.sh"
_DROP_IN_TEXT = f"{DROP_IN_TEXT}ExecStartPre=/bin/bash {_POD_NETWORK}\n"
_CONTROL_PLANE_PROGRAMS = ("kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler")
# A lone etcd member waits for up to one election timeout before it elects itself.
_ETCD_FLAGS = {"unsafe-no-fsync": "true", "election-timeout": "250", "heartbeat-interval": "50"}

# Nobody shares this API server, so it needs neither queues nor limits.
_API_SERVER_FLAGS = {
    "enable-priority-and-fairness": "false",
    "max-requests-inflight": "0",
    "max-mutating-requests-inflight": "0",
}

_KUBEADM_PATCHES = [
    {
        "kind": "ClusterConfiguration",
        "etcd": {"local": {"extraArgs": _ETCD_FLAGS}},
        "apiServer": {"extraArgs": _API_SERVER_FLAGS},
        "controllerManager": {"extraArgs": {"leader-elect": "false", "kube-api-qps": "1000", "kube-api-burst": "2000"}},
        "scheduler": {"extraArgs": {"leader-elect": "false"}},
    },
    {"kind": "KubeletConfiguration", "maxPods": MOST_PODS},
    {
        "kind": "InitConfiguration",
        "nodeRegistration": {"taints": []},
        "patches": {"directory": _PATCHES},
        # kubelet-finalize only restarts the kubelet so that it can renew its certificate within a year.
        "skipPhases": ["preflight", "kubelet-finalize", "addon/kube-proxy"],
    },
]


def settings_digest(savings: frozenset[Saving]) -> str:
    """Changes when a kept cluster would have been made differently."""
    names = ("kind_config.py", "kube_proxy.py", "few_cores.py", "pod_network.sh")
    sources = "".join(files(__package__).joinpath(name).read_text() for name in names)
    return hashlib.sha256(f"{sources}{DROP_IN_TEXT}{sorted(savings)}".encode()).hexdigest()


def write_kind_config(folder: Path, shape: Shape, savings: frozenset[Saving], *, loopback_ports: bool) -> Path:
    (folder / "kubelet.conf").write_text(_DROP_IN_TEXT)
    (folder / "network.sh").write_text(files(__package__).joinpath("pod_network.sh").read_text())
    (folder / IMAGES_FOLDER).mkdir()
    (folder / "patches").mkdir()
    (folder / "patches/corednsdeployment.json").write_text(json.dumps(_COREDNS_PATCH))
    for name in _CONTROL_PLANE_PROGRAMS:
        patch = {"spec": {"containers": [{"name": name, "env": go_environment(savings, name)}]}}
        (folder / f"patches/{name}.json").write_text(json.dumps(patch))
    assignments = " ".join("{name}={value}".format_map(variable) for variable in go_environment(savings))
    (folder / "systemd.conf").write_text(f"[Manager]\nDefaultEnvironment={assignments}\n")
    mounts = [
        {"hostPath": str(folder / "network.sh"), "containerPath": _POD_NETWORK, "readOnly": True},
        {"hostPath": str(folder / "systemd.conf"), "containerPath": _SYSTEMD_DROP_IN, "readOnly": True},
        {"hostPath": str(folder / "kubelet.conf"), "containerPath": KUBELET_DROP_IN, "readOnly": True},
        {"hostPath": str(folder / "patches"), "containerPath": _PATCHES, "readOnly": True},
        {"hostPath": str(folder / IMAGES_FOLDER), "containerPath": IMAGES_MOUNT, "readOnly": True},
    ]
    with ExitStack() as reserved:
        on_demand = [
            {
                "role": "worker" if index else "control-plane",
                "labels": {CAPACITY: "on-demand"},
                "extraPortMappings": [_mapping(port, reserved) for port in _published_on(index) if loopback_ports],
            }
            for index in range(shape.on_demand)
        ]
    join_tainted = json.dumps({"kind": "JoinConfiguration", "nodeRegistration": {"taints": [SPOT_TAINT]}})
    spot: Json = {"role": "worker", "labels": {CAPACITY: "spot"}, "kubeadmConfigPatches": [join_tainted]}
    config = {
        "kind": "Cluster",
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "networking": {"disableDefaultCNI": True},
        "kubeadmConfigPatches": [json.dumps(patch) for patch in _KUBEADM_PATCHES],
        "nodes": [{**node, "extraMounts": mounts} for node in [*on_demand, *[spot] * shape.spot]],
    }
    (folder / "kind.json").write_text(json.dumps(config))
    return folder / "kind.json"


def _published_on(node: int) -> range:
    """A node port belongs to one Service in the whole cluster, so drills side by side must not have the same ones."""
    first = 30000 + node * LOOPBACK_PORTS_PER_NODE
    return range(first, first + LOOPBACK_PORTS_PER_NODE)


def _mapping(node_port: int, reserved: ExitStack) -> Json:
    free = reserved.enter_context(socket.create_server(("127.0.0.1", 0)))
    return {"containerPort": node_port, "hostPort": free.getsockname()[1], "listenAddress": "127.0.0.1"}

"""Settings that save CPU in our own clusters. They are measured on two cores, and a larger machine gets none.

`bench/few_cores.py` times a cluster without each of them. SPOT_CHAOS_SAVINGS names the ones to use, for that purpose.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

from spot_chaos._util.errors import BadInput
from spot_chaos._util.shell import run
from spot_chaos.cluster.engine import Engine
from spot_chaos.cluster.node import KindNode
from spot_chaos.kube.api import Api, Json

FEW_CORES = 2
_BALLAST = "spot-chaos-ballast"
_DOCUMENTATION_RANGE = "198.51.100"
# Docker cannot unset a container's shares. With cgroup v2, runc may turn its usual 1024 into 39% of the default weight.
_EQUAL_SHARES = 2600


class Saving(StrEnum):
    """One way to spend less CPU on Kubernetes itself."""

    GO = "go"
    SHARES = "shares"
    BALLAST = "ballast"


def savings_on(engine: Engine) -> frozenset[Saving]:
    named = os.environ.get("SPOT_CHAOS_SAVINGS")
    if named is None:
        return frozenset(Saving if engine.cores <= FEW_CORES else ())
    try:
        return frozenset(map(Saving, named.replace(",", " ").split()))
    except ValueError:
        raise BadInput(f"SPOT_CHAOS_SAVINGS is {named!r}: choose from {', '.join(Saving)}") from None


def go_environment(savings: frozenset[Saving], program: str = "") -> list[Json]:
    """Kubernetes' programs are mostly idle here. Collecting garbage and waking spare threads are much of their cost."""
    variables = {"GOGC": "400"} | ({} if program == "kube-apiserver" else {"GOMAXPROCS": "1"})
    return [{"name": name, "value": value} for name, value in variables.items() if Saving.GO in savings]


@contextmanager
def favouring(savings: frozenset[Saving], favourite: KindNode, *, among: Sequence[KindNode]) -> Iterator[None]:
    """Give one node the CPU first, until the block ends."""

    def give(shares: int, nodes: Sequence[KindNode]) -> None:
        if Saving.SHARES in savings:
            run("docker", "update", "--cpu-shares", str(shares), *(node.id for node in nodes))

    give(10 * _EQUAL_SHARES, [favourite])
    yield
    give(_EQUAL_SHARES, among)


def add_ballast(savings: frozenset[Saving], api: Api) -> None:
    """Past 1,000 endpoints, ready or not, kube-proxy no longer runs iptables-save at each change: half of its work."""
    if Saving.BALLAST not in savings:
        return
    ports = [{"name": f"port-{port}", "port": port} for port in range(1, 5)]
    unready = {"ready": False, "serving": False}
    endpoints = [{"addresses": [f"{_DOCUMENTATION_RANGE}.{host}"], "conditions": unready} for host in range(1, 255)]
    api.create("/api/v1/namespaces/kube-system/services", {"metadata": {"name": _BALLAST}, "spec": {"ports": ports}})
    api.create(
        "/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices",
        {
            "metadata": {"name": _BALLAST, "labels": {"kubernetes.io/service-name": _BALLAST}},
            "addressType": "IPv4",
            "ports": ports,
            "endpoints": endpoints,
        },
    )

"""Which node gets the CPU first when there is too little of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spot_chaos._util.shell import run
from spot_chaos.cluster.node import KindNode

# Docker cannot unset a container's shares. With cgroup v2, runc may turn its usual 1024 into 39% of the default weight.
_EQUAL = 2600


@contextmanager
def favouring(favourite: KindNode, *, among: Sequence[KindNode]) -> Iterator[None]:
    _give(10 * _EQUAL, [favourite])
    yield
    _give(_EQUAL, among)


def _give(shares: int, nodes: Sequence[KindNode]) -> None:
    run("docker", "update", "--cpu-shares", str(shares), *(node.id for node in nodes))

"""Which workloads call which, by the connections that the nodes' kernels remember."""

import re
from collections.abc import Iterable, Sequence

from spot_chaos._util.threads import for_each
from spot_chaos.cluster.node import KindNode
from spot_chaos.drill.evidence.pods import TrackedPod

# The first source opened the connection, and the second answers it, whichever Service lay between.
_SOURCES = re.compile(r"src=(\S+) .* src=(\S+) ")


def calls_in(table: str, pods: Iterable[TrackedPod]) -> set[tuple[str, str]]:
    """Pairs of owners, the caller first, from the output of `conntrack -L`."""
    owner_at = {pod.body["status"].get("podIP"): pod.owner for pod in pods}
    pairs = {pair for pair in _SOURCES.findall(table) if owner_at.keys() >= set(pair)}
    return {(owner_at[caller], owner_at[called]) for caller, called in pairs if owner_at[caller] != owner_at[called]}


def observed_calls(nodes: Sequence[KindNode], pods: Iterable[TrackedPod]) -> set[tuple[str, str]]:
    return calls_in("".join(for_each(nodes, lambda node: node.run("conntrack -L 2>/dev/null"))), pods)

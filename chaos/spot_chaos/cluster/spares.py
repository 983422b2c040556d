"""Which spot nodes are up for the next drills. The marks are only hints: a drill revives whatever nodes it gets."""

import ipaddress
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from spot_chaos._util.locks import try_lock
from spot_chaos.cluster.node import KindNode


def lock_file(folder: Path, node: KindNode) -> Path:
    return folder / f"{node.name}.lock"


class Spares:
    """Marks spot nodes as spent or revived, and decides when a dead one is booted."""

    def __init__(self, folder: Path, spot: Sequence[KindNode]) -> None:
        self._folder, self._spot = folder, spot

    def readiest_first(self, node: KindNode) -> tuple[bool, float]:
        """A key for sorting. A node that was revived a moment ago is still booting."""
        revived = self._mark(node, "revived")
        return self._is_spent(node), revived.stat().st_mtime if revived.exists() else 0.0

    def take(self, doomed: Sequence[KindNode]) -> None:
        for node in doomed:
            self._mark(node, "spent").touch()

    def give_back(self, doomed: Sequence[KindNode], *, drills_waiting: int) -> None:
        """A boot is a quarter of a drill's CPU time. While drills wait, it is put off unless they need the node."""
        nodes_needed = drills_waiting * len(doomed)
        spent = [node for node in self._spot if self._is_spent(node)]
        if not drills_waiting:
            with ExitStack() as locks:
                held = {node: try_lock(lock_file(self._folder, node)) for node in spent if node not in doomed}
                idle = [node for node, lock in held.items() if lock and locks.enter_context(lock)]
                self._revive([*doomed, *idle])
        elif len(self._spot) - len(spent) < nodes_needed or not doomed[0].fixed_address:
            self._revive(doomed)

    def _revive(self, nodes: Sequence[KindNode]) -> None:
        """Where addresses are not fixed, Docker gives out the lowest that is free."""
        for node in sorted(nodes, key=lambda node: ipaddress.ip_address(node.address)):
            node.revive(wait=False)
            self._mark(node, "revived").touch()
            self._mark(node, "spent").unlink(missing_ok=True)

    def _is_spent(self, node: KindNode) -> bool:
        return self._mark(node, "spent").exists()

    def _mark(self, node: KindNode, state: str) -> Path:
        return self._folder / f"{node.name}.{state}"

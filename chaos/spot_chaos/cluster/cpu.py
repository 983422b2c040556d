"""How busy the CPUs are that the nodes run on."""

lazy import psutil

from spot_chaos.cluster.node import KindNode


class CpuMeter:
    """The share of CPU in use since the last reading, in this thread.

    Give it a `node` where the engine has a virtual machine of its own. The busier of the two machines then counts.
    """

    def __init__(self, node: KindNode | None = None) -> None:
        self._node = node
        self._idle = self._total = 0

    def busy(self) -> float:
        here = psutil.cpu_percent() / 100
        if not self._node:
            return here
        ticks = list(map(int, self._node.run("head -n 1 /proc/stat").split()[1:9]))
        idle, total = ticks[3] + ticks[4] - self._idle, sum(ticks) - self._total
        self._idle, self._total = self._idle + idle, self._total + total
        return max(here, round(1 - idle / total, 3) if total else 0.0)

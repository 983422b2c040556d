"""How the host and the nodes reach each other."""

import os
import time
from dataclasses import dataclass
from functools import cache

import msgspec

from spot_chaos._util.errors import BadInput
from spot_chaos._util.shell import run, streaming
from spot_chaos.cluster.cpu import CpuMeter
from spot_chaos.cluster.engine import Engine
from spot_chaos.cluster.node import KindNode


@cache
def _host_address(node: KindNode, *, in_virtual_machine: bool) -> str:
    if in_virtual_machine:
        return node.run("getent ahostsv4 host.docker.internal").split()[0]
    return node.run("ip -4 route show default").split()[2]


@dataclass(frozen=True)
class HostLink:
    """How the host and the nodes reach each other.

    Directly on Linux. Where the engine is in a virtual machine, by loopback ports and host.docker.internal.
    """

    through_loopback: bool
    in_virtual_machine: bool

    @classmethod
    def on(cls, engine: Engine) -> HostLink:
        chosen = os.environ.get("SPOT_CHAOS_ROUTE", "").lower()
        if chosen not in ("", "loopback"):
            raise BadInput(f"SPOT_CHAOS_ROUTE is {chosen!r}: set it to loopback, or leave it unset")
        return cls(engine.in_virtual_machine or bool(chosen), engine.in_virtual_machine)

    def host_addresses(self, node: KindNode) -> tuple[str, str]:
        """Where a server on the host listens, and the address at which the nodes find it."""
        found_at = _host_address(node, in_virtual_machine=self.in_virtual_machine)
        return "127.0.0.1" if self.in_virtual_machine else found_at, found_at

    def cpu_meter(self, node: KindNode) -> CpuMeter:
        return CpuMeter(node if self.through_loopback else None)

    def entrances(self, node: KindNode) -> dict[int, int] | None:
        """The host's port for each published node port, or None where every node port can be reached."""
        if not self.through_loopback:
            return None
        ports = msgspec.json.decode(run("docker", "inspect", "--format", "{{json .NetworkSettings.Ports}}", node.id))
        published = {int(name.split("/")[0]): int(bound[0]["HostPort"]) for name, bound in ports.items() if bound}
        node_ports = {inner: outer for inner, outer in published.items() if 30000 <= inner <= 32767}
        if not node_ports:
            raise BadInput(f"{node.name} publishes no node port on loopback: add one to its extraPortMappings")
        return node_ports

    def clock_offset(self, node: KindNode) -> float:
        """How far the nodes' clock is ahead of ours, from the quickest of a few round trips."""
        if not self.through_loopback:
            return 0.0
        trips = []
        with streaming(*node.command("while read -r; do date +%s.%N; done"), timeout=30) as (ask, answers):
            for _ in range(8):
                sent = time.time()
                ask.write(b"\n")
                ask.flush()
                theirs = float(answers.readline())
                trip = time.time() - sent
                trips.append((trip, theirs - sent - trip / 2))
        return min(trips)[1]

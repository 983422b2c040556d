"""A node of a kind cluster: a container, always named by its id, so that no other can be hit."""

import time
from dataclasses import dataclass

import msgspec

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.shell import CommandFailed, run
from spot_chaos.kube.api import Json

_AWAIT = """
until eval "$2" >/dev/null 2>&1; do
  ((SECONDS < $1)) || { echo "no answer within $1 s" >&2; exit 1; }
  sleep 0.1
done
next=$3
shift 3
eval "$next"
"""
_BOOT_S = 180
# On cgroup v2, a program that enters a node early in its boot lands in the root cgroup. While it is there, the node
# cannot hand controllers down to its kubelet.
LEAVE_ROOT_CGROUP = """
if [[ -e /sys/fs/cgroup/cgroup.procs ]] && grep -qx 0::/ /proc/$$/cgroup; then
  mkdir -p /sys/fs/cgroup/init.scope && echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs || true
fi
"""


def container_ids(cluster: str) -> list[str]:
    label = f"label=io.x-k8s.kind.cluster={cluster}"
    return run("docker", "ps", "--all", "--quiet", "--no-trunc", "--filter", label).split()


def inspect_containers(cluster: str) -> list[Json]:
    ids = container_ids(cluster)
    return msgspec.json.decode(run("docker", "container", "inspect", *ids), type=list[Json]) if ids else []


@dataclass(frozen=True)
class KindNode:
    """One node of a kind cluster, and the ways to run scripts on it, kill it and bring it back."""

    name: str
    id: str
    network: str
    address: str
    fixed_address: bool  # Docker gives out a chosen address only on a network with a configured subnet

    def command(self, script: str, *arguments: str) -> list[str]:
        return [
            "docker",
            "exec",
            "--interactive",
            self.id,
            "bash",
            "-ec",
            LEAVE_ROOT_CGROUP + script,
            "bash",
            *arguments,
        ]

    def run(self, script: str, *arguments: str, stdin: bytes = b"", timeout: float = 60) -> str:
        try:
            return run(*self.command(script, *arguments), stdin=stdin, timeout=timeout)
        except CommandFailed as error:
            raise Inconclusive(f"node {self.name} failed: {error.stderr.strip() or error}") from None

    def wait_for(self, check: str, what: str, then: str = "", *arguments: str) -> str:
        """Returns the output of `then`, a script that shares the wait's `docker exec` because each one costs."""
        try:
            return self.run(_AWAIT, str(_BOOT_S), check, then, *arguments, timeout=_BOOT_S + 30)
        except Inconclusive as error:
            raise Inconclusive(f"waited for {what} on {self.name}: {error}") from None

    def freeze(self) -> float:
        """The moment of death. A plain kill would let the kernel reset every connection, as no lost machine does."""
        run("docker", "pause", self.id)
        return time.time()

    def destroy(self) -> None:
        run("docker", "network", "disconnect", self.network, self.id)
        run("docker", "kill", self.id)

    def revive(self, *, wait: bool = True) -> None:
        """From any step of its death, also one at which an earlier run was cut short.

        Without `wait`, the engine is left to start it, where no other node can take its address meanwhile.
        """
        found = msgspec.json.decode(run("docker", "container", "inspect", self.id))[0]
        connection = found["NetworkSettings"]["Networks"].get(self.network)
        if found["State"]["Status"] == "running" and connection:
            return
        if found["State"]["Running"]:
            run("docker", "kill", self.id)
        if not (connection and (connection["IPAMConfig"] or {}).get("IPv4Address") == self.address):
            if connection:
                run("docker", "network", "disconnect", self.network, self.id)
            address = ["--ip", self.address] if self.fixed_address else []
            run("docker", "network", "connect", *address, self.network, self.id)
        if wait or not self.fixed_address:
            run("docker", "start", self.id)
        else:
            run("sh", "-c", 'docker start "$1" >/dev/null 2>&1 &', "sh", self.id)

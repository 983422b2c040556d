"""Somebody else's cluster. Only nodes that opt in by label are touched, and each change is undone."""

import hashlib
import logging
import random
import re
import shlex
import time
from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive, SpotChaosError
from spot_chaos._util.locks import lock
from spot_chaos._util.shell import run
from spot_chaos._util.text import harmless
from spot_chaos.cluster.engine import cache_folder
from spot_chaos.cluster.protocols import Needs, Site
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json, is_ready
from spot_chaos.kube.labels import CAPACITY, CONTROL_PLANE, RECLAIMABLE, SPOT_TAINT
from spot_chaos.kube.taints import add_taint
from spot_chaos.kube.undo import Undo
from spot_chaos.metadata.server import MetadataServer
from spot_chaos.scenario.clouds import CLOUDS
from spot_chaos.scenario.model import Scenario

_COMMAND_S = 300
_log = logging.getLogger(__name__)


def _words(command: str, what: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"the {what} command: {error}") from None
    if command and "{node}" not in command:
        raise BadInput(f"the {what} command must hold {{node}}, which stands for the node's name")
    return words


class StagingCluster:
    """A cluster that the user named, with the commands that kill and restore one of its nodes."""

    most_loads = 0

    def __init__(self, kubeconfig: Path, *, context: str, url: str, kill_command: str, restore_command: str) -> None:
        if not (context and kill_command):
            raise BadInput("a staging cluster's context and kill command cannot be empty")
        if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?/?", url):
            raise BadInput(
                "the URL is a scheme, a host and a port, such as https://staging.test; --path gives the rest"
            )
        self.url = url.rstrip("/")
        self.kill_command, self.restore_command = _words(kill_command, "kill"), _words(restore_command, "restore")
        self.kubeconfig = kubeconfig
        self.api = Api(kubeconfig, context)
        self.folder = cache_folder() / "staging" / hashlib.sha256(self.api.server.encode()).hexdigest()[:16]
        self.folder.mkdir(parents=True, exist_ok=True)

    def lease(self, needs: Needs, recorder: Recorder) -> StagingLease:
        return StagingLease(self, needs)

    def close(self) -> None:
        self.api.close()


class StagingNode:
    """A node that opted in to being killed."""

    def __init__(self, cluster: StagingCluster, found: Json) -> None:
        self._cluster, self.found = cluster, found
        self.name: str = found["metadata"]["name"]
        self._killed = False

    def _run(self, command: list[str]) -> None:
        run(*(word.replace("{node}", self.name) for word in command), timeout=_COMMAND_S)

    def freeze(self) -> float:
        """The kill counts from the start of its command, so a slow one cannot lengthen the window."""
        now = self._cluster.api.get(f"/api/v1/nodes/{self.name}")
        if not now or now["metadata"]["uid"] != self.found["metadata"]["uid"] or not _opts_in(now):
            raise Inconclusive(f"node {self.name} was not killed: it no longer carries {RECLAIMABLE}=true")
        return time.time()

    def destroy(self) -> None:
        self._killed = True
        self._run(self._cluster.kill_command)

    def restore(self) -> None:
        if self._killed and self._cluster.restore_command:
            self._run(self._cluster.restore_command)


def _opts_in(node: Json) -> bool:
    labels = node["metadata"].get("labels", {})
    return labels.get(RECLAIMABLE) == "true" and CONTROL_PLANE not in labels


def refuse_on_staging(scenario: Scenario) -> None:
    if scenario.handler == "none" and not scenario.no_notice:
        raise BadInput("a staging cluster's nodes cannot reach the fake metadata server: use the built-in handler")
    if scenario.through:
        raise BadInput("on a staging cluster, --url says where the load goes in: leave --through out")
    if CLOUDS[scenario.cloud].pod_grace_s:
        raise BadInput(f"{scenario.cloud} ignores disruption budgets, so it is not imitated on a staging cluster")
    if scenario.disruption not in (None, "drain"):
        raise BadInput(
            f"{scenario.disruption} can ignore disruption budgets, so it is not imitated on a staging cluster"
        )


class StagingLease:
    """One drill's nodes on a staging cluster.

    Drills from one machine take turns, since they share the URL. A taint keeps other machines' drills off the nodes.
    """

    def __init__(self, cluster: StagingCluster, needs: Needs) -> None:
        refuse_on_staging(needs.scenario)
        self._cluster, self.url = cluster, cluster.url
        self._turn = lock(cluster.folder / "turn.lock", seconds=3600, what="another drill on this cluster")
        self.undo = Undo(lambda: cluster.api, cluster.folder / "undo")
        self.doomed: list[StagingNode] = []

    def equip(self, needs: Needs, metadata: MetadataServer) -> Site:
        api, wanted = self._cluster.api, needs.scenario.nodes
        self.undo.run()  # what a killed run left
        free = [
            node
            for node in api.items("/api/v1/nodes")
            if _opts_in(node) and is_ready(node) and not node["spec"].get("unschedulable")
            if not any(taint["key"] == CAPACITY for taint in node["spec"].get("taints", []))
        ]
        if len(free) < wanted:
            raise BadInput(
                f"the drill needs {wanted} ready, unclaimed worker nodes that opt in, and there are {len(free)}. "
                f"To let one be killed: kubectl label node NAME {RECLAIMABLE}=true"
            )
        for node in random.Random(needs.scenario.seed).sample(free, wanted):
            self.undo.will_change(node, shared=True)
            self.doomed.append(StagingNode(self._cluster, node))
            add_taint(api, self.doomed[-1].name, SPOT_TAINT)
            metadata.reset(self.doomed[-1].name)
        return Site([node.name for node in self.doomed])

    def release(self, *, last: bool) -> None:
        """Each step is tried, whatever became of the others."""
        with self._turn:
            for step in (self.undo.run, *(node.restore for node in self.doomed)):
                try:
                    step()
                except SpotChaosError as error:
                    _log.warning("spot-chaos could not restore the staging cluster: %s", harmless(str(error)))

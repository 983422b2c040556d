"""Creating and removing a kind cluster on a Docker network of its own."""

import json
import threading
import time
from contextlib import suppress
from enum import Enum
from pathlib import Path

import psutil

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.shell import CommandFailed, kill, run, start
from spot_chaos._util.threads import background, together
from spot_chaos.cluster.engine import node_image, runnable_image_id
from spot_chaos.cluster.few_cores import Saving
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.kind_config import Shape, write_kind_config
from spot_chaos.cluster.kind_program import find_kind
from spot_chaos.cluster.node import container_ids

_CREATE_S = 900


class Step(Enum):
    """What has started, by the line with which kind goes on to its next step."""

    NODES = b"Writing configuration"
    CONTROL_PLANE = b"Installing StorageClass"


def pulled_node_image() -> str:
    """Its id."""
    image = node_image()
    if found := runnable_image_id(image):
        return found
    try:
        run("docker", "pull", "--quiet", image, timeout=_CREATE_S)
    except CommandFailed as error:
        raise BadInput(f"cannot get the node image; SPOT_CHAOS_NODE_IMAGE names another.\n{error}") from None
    return runnable_image_id(image) or image


class Creation:
    """`kind create cluster`, running in the background."""

    def __init__(self, link: HostLink, folder: Path, shape: Shape, savings: frozenset[Saving]) -> None:
        program = find_kind()
        config = write_kind_config(folder, shape, savings, loopback_ports=link.through_loopback)
        _create_network(folder.name)
        self._command = [str(program), "create", "cluster", "--name", folder.name, "--image", node_image()]
        self._command += ["--config", str(config), "--kubeconfig", str(folder / "kubeconfig"), "--retain"]
        provider = {"KIND_EXPERIMENTAL_PROVIDER": "docker", "KIND_EXPERIMENTAL_DOCKER_NETWORK": folder.name}
        self._process = start(*self._command, env=provider)
        self._begun = {step: threading.Event() for step in Step}
        self._output = background(self._read)

    def _read(self) -> str:
        lines = []
        with self._process:
            for line in self._process.stderr or ():
                lines.append(line.decode(errors="replace"))
                for step in (step for step in Step if step.value in line):
                    self._begun[step].set()
        for begun in self._begun.values():
            begun.set()
        return "".join(lines[-40:])

    def wait_for(self, step: Step) -> None:
        """Or for kind to end."""
        if not self._begun[step].wait(_CREATE_S):
            raise Inconclusive(f"waited {_CREATE_S} s for kind to start the {step.name.lower().replace('_', ' ')}")

    def wait(self) -> None:
        try:
            output = self._output.result(_CREATE_S)
        except TimeoutError:
            raise Inconclusive(f"waited {_CREATE_S} s for kind to create the cluster") from None
        if self._process.returncode:
            raise CommandFailed(self._command, "failed; `spot-chaos doctor` checks the usual causes", output)

    def cancel(self) -> None:
        """The engine finishes a `docker run` whose client was killed, so those get time to end first."""
        if self._process.poll() is None:
            with suppress(psutil.Error):
                kind = psutil.Process(self._process.pid)
                kind.suspend()
                deadline = time.monotonic() + 30
                while time.monotonic() < deadline and any(map(_starts_a_container, kind.children())):
                    time.sleep(0.05)
        kill(self._process)


def _starts_a_container(process: psutil.Process) -> bool:
    try:
        return process.cmdline()[1:2] == ["run"]
    except psutil.Error:
        return False


def _create_network(name: str) -> None:
    """A killed node gets its address back only on a configured subnet. Docker knows best which one is free."""
    for _ in range(5):
        defaults, _ = together(
            lambda: run("docker", "network", "inspect", "bridge", "--format", "{{json .Options}}"),
            lambda: run("docker", "network", "create", "--internal", name),
        )
        subnet = run("docker", "network", "inspect", name, "--format", "{{(index .IPAM.Config 0).Subnet}}").strip()
        run("docker", "network", "rm", name)
        mtu = "com.docker.network.driver.mtu"
        try:
            run(
                "docker",
                "network",
                "create",
                "--subnet",
                subnet,
                "--opt",
                f"{mtu}={json.loads(defaults).get(mtu, 1500)}",
                name,
            )
        except CommandFailed as error:
            if "overlaps" not in error.stderr:
                raise
        else:
            return
    raise Inconclusive("other programs keep taking the subnets that Docker offers")


def remove(name: str) -> None:
    if ids := container_ids(name):
        run("docker", "rm", "--force", "--volumes", *ids, timeout=300)
    run("docker", "network", "rm", "--force", name)

"""The Docker engine, and the folder that holds what we know of our clusters on it."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spot_chaos._util.errors import BadInput
from spot_chaos._util.shell import CommandFailed, run

OFFICIAL_NODE_IMAGE = "kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"
LOADS_PER_CORE = 8


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "spot-chaos"


def node_image() -> str:
    return os.environ.get("SPOT_CHAOS_NODE_IMAGE") or OFFICIAL_NODE_IMAGE


class LocalImage(NamedTuple):
    """An image that the engine has."""

    id: str
    architecture: str


def local_image(image: str) -> LocalImage | None:
    try:
        return LocalImage(
            *run("docker", "image", "inspect", "--format", "{{.Id}},{{.Architecture}}", "--", image).strip().split(",")
        )
    except CommandFailed as error:
        if re.search("no such image|invalid reference", error.stderr, re.IGNORECASE):
            return None
        raise


@cache
def architecture() -> str:
    """The engine's, and so the nodes', as images name it."""
    return run("docker", "version", "--format", "{{.Server.Arch}}").strip()


def runnable_image_id(image: str) -> str | None:
    """None for an image that the engine does not have. Raises BadInput for one that its CPUs cannot run."""
    found = local_image(image)
    if found and found.architecture not in ("", architecture()):
        raise BadInput(
            f"the image {image} is for {found.architecture}, and this Docker engine runs {architecture()}: "
            f"build or pull it with --platform linux/{architecture()}"
        )
    return found.id if found else None


@dataclass(frozen=True)
class Engine:
    """The Docker engine that answers, and what it has to offer."""

    id: str
    in_virtual_machine: bool
    cgroup_version: int
    memory: int
    cores: int

    @classmethod
    def find(cls) -> Engine:
        form = "{{.ID}}\n{{.OperatingSystem}}\n{{.CgroupVersion}}\n{{.MemTotal}}\n{{.NCPU}}"
        try:
            answer = run("docker", "info", "--format", form, timeout=30)
        except CommandFailed as error:
            raise BadInput(f"no Docker engine answers: start one, or set DOCKER_HOST.\n{error}") from None
        identity, system, cgroups, memory, cores = answer.splitlines()
        if not identity:
            raise BadInput("no Docker engine answers: start one, or set DOCKER_HOST")
        return cls(
            identity, "Docker Desktop" in system or sys.platform != "linux", int(cgroups), int(memory), int(cores)
        )

    @property
    def most_loads(self) -> int:
        return LOADS_PER_CORE * self.cores

    @property
    def state_folder(self) -> Path:
        return cache_folder() / "clusters" / re.sub(r"\W", "", self.id)

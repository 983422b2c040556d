"""The Docker engine, and the folder that holds what we know of our clusters on it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos._util.shell import CommandFailed, run

OFFICIAL_NODE_IMAGE = "kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "spot-chaos"


def node_image() -> str:
    return os.environ.get("SPOT_CHAOS_NODE_IMAGE") or OFFICIAL_NODE_IMAGE


def image_id(image: str) -> str | None:
    """None for an image that the engine does not have."""
    try:
        return run("docker", "image", "inspect", "--format", "{{.Id}}", "--", image).strip()
    except CommandFailed as error:
        if re.search("no such image|invalid reference", error.stderr, re.IGNORECASE):
            return None
        raise


@dataclass(frozen=True)
class Engine:
    id: str
    in_virtual_machine: bool
    cgroup_version: int
    memory: int

    @classmethod
    def find(cls) -> Engine:
        form = "{{.ID}}\n{{.OperatingSystem}}\n{{.CgroupVersion}}\n{{.MemTotal}}"
        try:
            answer = run("docker", "info", "--format", form, timeout=30)
        except CommandFailed as error:
            raise BadInput(f"no Docker engine answers: start one, or set DOCKER_HOST.\n{error}") from None
        identity, system, cgroups, memory = answer.splitlines()
        if not identity:
            raise BadInput("no Docker engine answers: start one, or set DOCKER_HOST")
        return cls(identity, "Docker Desktop" in system or sys.platform != "linux", int(cgroups), int(memory))

    @property
    def state_folder(self) -> Path:
        return cache_folder() / "clusters" / re.sub(r"\W", "", self.id)

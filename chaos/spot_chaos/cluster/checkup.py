"""Whether this machine can run a drill."""

import resource
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from spot_chaos._util.errors import BadInput, SpotChaosError
from spot_chaos._util.shell import run
from spot_chaos.cluster import kind_program
from spot_chaos.cluster.engine import Engine, cache_folder, node_image
from spot_chaos.cluster.few_cores import savings_on
from spot_chaos.cluster.host_link import HostLink
from spot_chaos.cluster.kind import pulled_node_image
from spot_chaos.metadata.server import MetadataServer

_GIB = 1 << 30
_INOTIFY = {"max_user_instances": (128, 512), "max_user_watches": (8192, 524288)}  # the least, and what kind advises
_OPEN_FILES = (1024, 65536)
_MEMORY_GIB = (2, 4)


class Check(NamedTuple):
    """One line of `spot-chaos doctor`."""

    state: Literal["ok", "warning", "problem"]
    subject: str
    finding: str
    remedy: str = ""


def at_least(subject: str, value: float, limits: tuple[int, int], remedy: str, unit: str = "") -> Check:
    least, advised = limits
    return Check(
        "problem" if value < least else "warning" if value < advised else "ok", subject, f"{value:.10g}{unit}", remedy
    )


def _tried(subject: str, step: Callable[[], str], remedy: str = "") -> Check:
    """Take a step that every drill takes, so that this fails wherever they would."""
    try:
        return Check("ok", subject, step())
    except (SpotChaosError, OSError) as error:
        return Check("problem", subject, " ".join(str(error).split()), remedy)


def _writable_cache() -> str:
    cache_folder().mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=cache_folder()).close()
    return str(cache_folder())


def _settings(engine: Engine) -> str:
    savings_on(engine)
    return (
        "the load enters through loopback ports"
        if HostLink.on(engine).through_loopback
        else "nodes are reached directly"
    )


def check_machine() -> Iterator[Check]:
    """Fetches kind and the node image where they are missing, as the first drill would."""
    yield _tried("cache", _writable_cache, "Set XDG_CACHE_HOME to a folder that this user can write to")
    yield _tried("kind", lambda: kind_program.version_of(kind_program.find_kind()))
    for name, limits in _INOTIFY.items():
        if (setting := Path("/proc/sys/fs/inotify", name)).exists():
            yield at_least(
                f"inotify {name}", int(setting.read_text()), limits, f"sudo sysctl fs.inotify.{name}={limits[1]}"
            )
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    remedy = "Each request in flight takes one: raise the hard limit (nofile) in /etc/security/limits.conf"
    yield at_least("open files", float("inf") if files == resource.RLIM_INFINITY else files, _OPEN_FILES, remedy)
    try:
        engine = Engine.find()
    except BadInput as error:
        yield Check(
            "problem", "Docker engine", str(error).splitlines()[0], "Install or start Docker, and let this user use it"
        )
        return
    yield Check("ok", "Docker engine", f"answers, on cgroup v{engine.cgroup_version}")
    remedy = f"Give the engine {_MEMORY_GIB[1]} GiB or more"
    yield at_least("memory", round(engine.memory / _GIB, 1), _MEMORY_GIB, remedy, " GiB")
    yield _tried("settings", lambda: _settings(engine))
    yield (image := _tried("node image", lambda: pulled_node_image() and node_image()))
    if image.state == "ok":
        yield _metadata_reachable(engine)


def _metadata_reachable(engine: Engine) -> Check:
    """From a privileged container of the node image, on a network like a cluster's."""
    subject, network = "metadata server", f"spot-chaos-doctor-{secrets.token_hex(4)}"
    run("docker", "network", "create", network)
    try:
        gateway = run("docker", "network", "inspect", network, "--format", "{{(index .IPAM.Config 0).Gateway}}").strip()
        listen_at, found_at = ("127.0.0.1", "host.docker.internal") if engine.in_virtual_machine else (gateway, gateway)
        with MetadataServer(host=listen_at) as server:
            container = [
                "docker",
                "run",
                "--rm",
                "--privileged",
                "--network",
                network,
                "--entrypoint",
                "curl",
                node_image(),
            ]
            run(*container, "--noproxy", "*", "-sS", "--max-time", "5", f"http://{found_at}:{server.port()}/")
    except (SpotChaosError, OSError) as error:
        remedy = (
            "Use a local, rootful engine, and let its bridges reach this machine, as with `sudo ufw allow in on br+`"
        )
        return Check("problem", subject, f"nodes cannot reach it: {str(error).splitlines()[-1]}", remedy)
    finally:
        run("docker", "network", "rm", network)
    return Check("ok", subject, f"nodes reach it at {found_at}")

"""Finding kind: on PATH, or else a pinned release, checked against its checksum."""

import hashlib
import os
import platform
import shutil
from pathlib import Path

lazy import httpx

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.engine import cache_folder

VERSION = "v0.31.0"
RELEASE = f"https://github.com/kubernetes-sigs/kind/releases/download/{VERSION}"
CHECKSUMS = {
    "linux-amd64": "eb244cbafcc157dff60cf68693c14c9a75c4e6e6fedaf9cd71c58117cb93e3fa",
    "linux-arm64": "8e1014e87c34901cc422a1445866835d1e666f2a61301c27e722bdeab5a1f7e4",
    "darwin-amd64": "a8b3cf77b2ad77aec5bf710d1a2589d9117576132af812885cad41e9dede4d4e",
    "darwin-arm64": "88bf554fe9da6311c9f8c2d082613c002911a476f6b5090e9420b35d84e70c5c",
}
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
REMEDY = "install kind on PATH: https://kind.sigs.k8s.io/docs/user/quick-start/"


def installed_kind() -> Path | None:
    found = shutil.which("kind") or shutil.which(cache_folder() / f"kind-{VERSION}")
    return Path(found) if found else None


def find_kind() -> Path:
    if found := installed_kind():
        return found
    system = f"{platform.system().lower()}-{_ARCHITECTURES.get(platform.machine(), platform.machine())}"
    if system not in CHECKSUMS:
        raise BadInput(f"kind has no release for {system}; {REMEDY}")
    return download(f"{RELEASE}/kind-{system}", CHECKSUMS[system], cache_folder() / f"kind-{VERSION}")


def download(url: str, checksum: str, destination: Path) -> Path:

    try:
        program = httpx.get(url, follow_redirects=True, timeout=60).raise_for_status().content
    except httpx.HTTPError as error:
        raise BadInput(f"cannot download {url}: {error}; {REMEDY}") from None
    if hashlib.sha256(program).hexdigest() != checksum:
        raise BadInput(f"{url} does not match its pinned checksum; {REMEDY}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(f"{destination.name}.{os.getpid()}")
    partial.write_bytes(program)
    partial.chmod(0o755)
    return partial.replace(destination)

"""Finding kind: on PATH, or else a pinned release, checked against its checksum."""

import hashlib
import os
import platform
import re
import shutil
from pathlib import Path

lazy import httpx

from spot_chaos._util.errors import BadInput
from spot_chaos._util.shell import CommandFailed, run
from spot_chaos.cluster.engine import cache_folder

VERSION = "v0.33.0"
RELEASE = f"https://github.com/kubernetes-sigs/kind/releases/download/{VERSION}"
CHECKSUMS = {
    "linux-amd64": "aee6151561422756b764a4ae28e7f44cda5af5a9eead3cc9985112b1de8d8e0d",
    "linux-arm64": "20022bee6cfcd5086cb7234d218e3454e6090022f2a8f55d1fa7fcf42c3867a2",
    "darwin-amd64": "5a99f26f57246dc9319dd294803313197a0f34d33c525b3ea8b655db5916ece0",
    "darwin-arm64": "0c8c7dbe5e23594a198b786c4bc13dacc101fa6196b0cb0b23a1ca44e61f4b4f",
}
OLDEST = (0, 24)  # with an older one, the node image does not come up
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
REMEDY = "install kind on PATH: https://kind.sigs.k8s.io/docs/user/quick-start/"


def installed_kind() -> Path | None:
    found = shutil.which("kind") or shutil.which(cache_folder() / f"kind-{VERSION}")
    return Path(found) if found else None


def version_of(program: Path) -> str:
    """Raises BadInput for a kind that cannot make our clusters."""
    try:
        answer = run(program, "version").strip()
    except CommandFailed as error:
        raise BadInput(f"{error}; {REMEDY}") from None
    found = re.match(r"kind v(\d+)\.(\d+)", answer)
    if not found or tuple(map(int, found.groups())) < OLDEST:
        raise BadInput(
            f"{program} is {answer[:80]!r}, and drills need kind {OLDEST[0]}.{OLDEST[1]} or later: "
            f"upgrade it, or take it off PATH to have {VERSION} downloaded"
        )
    return answer


def find_kind() -> Path:
    if found := installed_kind():
        version_of(found)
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

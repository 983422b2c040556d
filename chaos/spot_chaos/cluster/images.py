"""Copying local images to the nodes that lack them: one `docker save`, and only the layers that each node lacks."""

import shutil
import tarfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from spot_chaos._util.shell import run, streaming
from spot_chaos._util.threads import for_each
from spot_chaos.cluster.engine import architecture, runnable_image_id
from spot_chaos.cluster.kind_config import IMAGES_MOUNT
from spot_chaos.cluster.node import KindNode

_COPY_S = 900
_CHUNK = 1 << 20
# Docker's containerd store saves a whole index with one platform's layers. Unless that platform is named, containerd
# also wants those of the others that it could run, such as linux/386.
_IMPORT = 'ctr -n k8s.io images import --local --platform "linux/$1" "$2"'

# Docker's image id is the digest of the config, which containerd lists as a second name, or else, with Docker's
# containerd store, of the manifest or index.
_SURVEY = """
images=$(ctr -n k8s.io images list)
declare -A digests
while read -r name _ digest _; do digests[$name]=$digest; done <<<"$images"
while (($#)); do
  digest=${digests[$1]}
  if [[ -z $digest ]]; then echo "new $1"; lacking=1
  elif [[ $digest != "$2" && $digest != "${digests[$2]}" ]]; then echo "stale $1"; lacking=1; fi
  shift 2
done
((!lacking)) || ctr -n k8s.io content list --quiet | sed 's/^/blob /'
"""


def full_name(image: str) -> str:
    """The name as containerd stores it."""
    first, slash, _ = image.partition("/")
    if not slash or not ("." in first or ":" in first or first == "localhost"):
        image = f"docker.io/{image}"
    if image.startswith("docker.io/") and image.count("/") == 1:
        image = image.replace("/", "/library/")
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"


def local_images(images: Iterable[str]) -> dict[str, str]:
    """The id of each image that the engine has. One pinned by digest loses its name when saved, so nodes pull it."""
    tagged = sorted({image for image in images if "@" not in image})
    return {image: found for image, found in zip(tagged, for_each(tagged, runnable_image_id), strict=True) if found}


def copy_images(
    images: Mapping[str, str],
    nodes: Sequence[KindNode],
    before_import: Callable[[KindNode], object],
    *,
    folder: Path,
    mounted: bool,
) -> dict[str, list[str]]:
    """Returns what is new on each node, by name and by id, as containerd lists both.

    The first node is read as soon as containerd answers, and the others when it has loaded their own images.
    `folder` is the caller's own, for the archive. With `mounted`, the nodes see its parent at IMAGES_MOUNT.
    """
    ids = {full_name(image): identity for image, identity in images.items()}
    wanted = [word for pair in ids.items() for word in pair]

    def survey(node: KindNode) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {"new": set(), "stale": set(), "blob": set()}
        started = "ctr version" if node is nodes[0] else "systemctl is-active containerd"
        for line in node.wait_for(started, "containerd", _SURVEY, *wanted).splitlines():
            kind, name = line.split()
            found[kind].add(name)
        return found

    surveys = dict(zip(nodes, for_each(nodes, survey), strict=True)) if images else {}
    lacking = {node: found for node, found in surveys.items() if found["new"] | found["stale"]}
    if names := {name for found in lacking.values() for name in found["new"] | found["stale"]}:
        with _saved(sorted(names), folder) as archive:

            def import_to(node: KindNode) -> None:
                before_import(node)
                _import(node, archive, lacking[node]["blob"], mounted=mounted)

            for_each(lacking, import_to)
    return {node.name: [each for name in found["new"] for each in (name, ids[name])] for node, found in lacking.items()}


@contextmanager
def _saved(names: list[str], folder: Path) -> Iterator[Path]:
    folder.mkdir(exist_ok=True)
    try:
        run("docker", "save", "--output", folder / "images.tar", *names, timeout=_COPY_S)
        yield folder / "images.tar"
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # an interrupted run may be removing the whole cluster


def _import(node: KindNode, archive: Path, blobs: set[str], *, mounted: bool) -> None:
    """The archive, less the layers that the node has. Piping a whole one through Docker would double the work."""
    with tarfile.open(archive) as listing:
        members = listing.getmembers()
    wanted = [m for m in members if m.size < _CHUNK or m.name.removeprefix("blobs/").replace("/", ":") not in blobs]
    if mounted and wanted == members:
        node.run(_IMPORT, architecture(), f"{IMAGES_MOUNT}/{archive.parent.name}/{archive.name}", timeout=_COPY_S)
        return
    with (
        archive.open("rb") as content,
        streaming(*node.command(_IMPORT, architecture(), "-"), timeout=_COPY_S) as (importer, _),
    ):
        for member in wanted:
            end = member.offset_data + member.size + -member.size % tarfile.BLOCKSIZE
            for start in range(content.seek(member.offset), end, _CHUNK):
                importer.write(content.read(min(_CHUNK, end - start)))
        importer.write(bytes(2 * tarfile.BLOCKSIZE))

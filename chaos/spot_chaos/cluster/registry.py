"""Which clusters are ours, and who uses them.

Each has a folder, made before anything else of it and removed last. Its users share a lock in it, so a cluster whose
lock is free, and which was not kept, is what a dead run left.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from spot_chaos._util.locks import lock, try_lock
from spot_chaos.cluster import kind
from spot_chaos.cluster.engine import Engine
from spot_chaos.cluster.kind_config import Shape


class Record(msgspec.Struct, kw_only=True):
    """What is written down of one of our clusters, so that another run can tell whether it fits."""

    shape: Shape
    fingerprint: str
    keep: bool
    group: str | None  # processes of one pytest-xdist run share a cluster


@dataclass(frozen=True)
class ClusterFolder:
    """The folder that stands for one of our clusters, with its record and its locks."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def record(self) -> Record | None:
        """None until it is written, and where another version wrote it."""
        try:
            return msgspec.json.decode((self.folder / "record.json").read_bytes(), type=Record)
        except FileNotFoundError, msgspec.DecodeError:
            return None

    def write(self, record: Record) -> None:
        (self.folder / "record.json").write_bytes(msgspec.json.encode(record))

    @property
    def created(self) -> bool:
        return (self.folder / "created").exists()

    def mark_created(self) -> None:
        (self.folder / "created").touch()

    @property
    def kept(self) -> bool:
        return self.created and (record := self.record) is not None and record.keep

    def use(self) -> IO[bytes]:
        return lock(self.folder / "users.lock", shared=True, seconds=10, what=f"cluster {self.name}")

    def creation_lock(self) -> IO[bytes]:
        return lock(self.folder / "creation.lock", seconds=1000, what=f"another run to create cluster {self.name}")

    def remove_if_unused(self) -> bool:
        alone = try_lock(self.folder / "users.lock")
        if alone is None:
            return False
        with alone:
            (self.folder / "created").unlink(missing_ok=True)
            kind.remove(self.name)
            shutil.rmtree(self.folder, ignore_errors=True)  # an interrupted drill may be removing its archive
        return True


class Registry:
    """A context manager: one process at a time takes up, starts or removes a cluster."""

    def __init__(self, engine: Engine) -> None:
        self._folder = engine.state_folder
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def __enter__(self) -> Registry:
        self._lock = lock(self._folder / "registry.lock", seconds=600, what="another run to start or remove a cluster")
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def entries(self) -> list[ClusterFolder]:
        return [ClusterFolder(folder) for folder in sorted(self._folder.glob("spot-chaos-*"))]

    def add(self, name: str, record: Record) -> ClusterFolder:
        entry = ClusterFolder(self._folder / name)
        entry.folder.mkdir()
        entry.write(record)
        return entry

    def sweep(self) -> None:
        for entry in self.entries():
            if not entry.kept:
                entry.remove_if_unused()

"""Reading container logs in the runtime's own format, from the files that a node kept."""

import itertools
import tarfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from spot_chaos._util.shell import streaming
from spot_chaos.cluster.node import KindNode
from spot_chaos.drill.evidence.node_stream import PINS
from spot_chaos.drill.evidence.pods import epoch
from spot_chaos.history.events import Log, log_source
from spot_chaos.history.recorder import Recorder

LONGEST_LINE = 1 << 18  # a longer one is recorded in parts
_BATCH = 2000

# tar's status is 1 where a log grew while it was read, and rm's where a new pod's log was pinned meanwhile.
_ARCHIVE = 'tar -c --sort=name --hard-dereference -C "$1" . || (($? == 1)); rm -rf "$1" || true'


def parse_log(records: Iterable[bytes]) -> Iterator[tuple[float, str]]:
    """A record is `TIME STREAM TAG TEXT`. Tag P is a fragment, which may be the last thing that a process wrote."""
    unfinished: dict[bytes, tuple[float, bytearray]] = {}
    for record in records:
        try:
            stamp, stream, tag, text = record.removesuffix(b"\n").split(b" ", 3)
            t = epoch(stamp.decode())
        except ValueError, OverflowError:  # torn by the node's death
            continue
        line = unfinished.pop(stream)[1] if stream in unfinished else bytearray()
        line += text
        if tag.startswith(b"P") and len(line) < LONGEST_LINE:
            unfinished[stream] = t, line
        else:
            yield t, line.decode(errors="replace").removesuffix("\r")
    for t, line in unfinished.values():
        yield t, line.decode(errors="replace")


def record_logs(node: KindNode, recorder: Recorder, keys: dict[str, str], *, dead: bool, clock_offset: float) -> None:
    """`keys` has the history's name for each pod's uid."""
    command = ["docker", "cp", f"{node.id}:{PINS}", "-"] if dead else node.command(_ARCHIVE, PINS)
    sources = []
    with streaming(*command, timeout=300) as (_, archive):
        for (uid, container), parts in itertools.groupby(_pinned_files(archive), key=lambda part: part[0]):
            if uid in keys:
                sources.append(recorder.about(keys[uid]).source(log_source(keys[uid], container)))
                lines = parse_log(record for _, file in parts for record in file)
                make = partial(Log, pod=keys[uid], container=container)
                while batch := list(itertools.islice(lines, _BATCH)):
                    sources[-1].emit_all(make(t=t - clock_offset, text=text) for t, text in batch)
    for source in sources:
        source.end()


def _pinned_files(archive: IO[bytes]) -> Iterator[tuple[tuple[str, str], IO[bytes]]]:
    """They are named UID_CONTAINER_RESTARTS.log_ROUND, and come in that order."""
    with tarfile.open(fileobj=archive, mode="r|", bufsize=1 << 16) as members:
        for member in members:
            if member.isfile() and (file := members.extractfile(member)):
                uid, container, *_ = member.name.rpartition("/")[2].split("_")
                yield (uid, container), file

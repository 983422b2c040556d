"""Writing logs/, one file for each container, while the history streams past."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from spot_chaos._util.text import timestamp
from spot_chaos.history.events import Event, Log
from spot_chaos.report.ownership import log_signature, write_new

BUFFER_SIZE = 1 << 20


class LogFiles:
    """The writer of a drill's `logs/` folder, with a file for each container.

    It holds no file open, as a large drill has more containers than a process may have files.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[tuple[str, str], Path] = {}
        self._waiting: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def copying(self, events: Iterable[Event]) -> Iterator[Event]:
        size = 0
        for event in events:
            if type(event) is Log:
                line = f"{timestamp(event.t)} {event.text}\n"
                self._waiting[event.pod, event.container].append(line)
                if (size := size + len(line)) > BUFFER_SIZE:
                    self._flush()
                    size = 0
            yield event
        self._flush()

    def _flush(self) -> None:
        for source, lines in self._waiting.items():
            if source not in self._paths:
                path = self._paths[source] = self._unused_path(*source)
                write_new(path, log_signature(path.name).encode())
            with self._paths[source].open("a", encoding="utf-8", newline="") as file:
                file.writelines(lines)
        self._waiting.clear()

    def _unused_path(self, pod: str, container: str) -> Path:
        stem = re.sub(r"^[.-]|[^A-Za-z0-9.-]", "_", f"{pod[:150]}_{container[:63]}")
        names = itertools.chain([f"{stem}.log"], (f"{stem}.{copy}.log" for copy in itertools.count(2)))
        return next(self._folder / name for name in names if not os.path.lexists(self._folder / name))

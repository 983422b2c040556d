"""Following the API server's streams."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import msgspec
import urllib3

from spot_chaos._util.errors import Inconclusive
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json

_DAY_S = 24 * 3600


class Stream:
    """The lines of one long answer. Another thread may stop it."""

    def __init__(self, api: Api, path: str, query: Mapping[str, object]) -> None:
        self._response = api.open("GET", path, query=query, stream=True, timeout=_DAY_S)
        self.broken = False

    def __iter__(self) -> Iterator[bytes]:
        pending = bytearray()
        try:
            while chunk := self._response.read1(1 << 16):
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    yield from map(bytes, lines)
        except urllib3.exceptions.HTTPError:
            self.broken = True
        finally:
            self._response.close()
        if pending and not self.broken:
            yield bytes(pending)

    def stop(self) -> None:
        with suppress(OSError, RuntimeError, ValueError):
            self._response.shutdown()


class Watch:
    """Calls `on_change(object, deleted)` for what exists and for each change. Missing one is the drill's trouble."""

    def __init__(
        self, api: Api, recorder: Recorder, path: str, on_change: Callable[[Json, bool], None], **query: object
    ) -> None:
        self._api, self._path, self._on_change = api, path, on_change
        self._waiter = recorder.waiter
        self._query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": _DAY_S}
        self._stopped = False
        self.whole = False
        self._stream = Stream(api, path, self._query)
        self._done = recorder.spawn(self._follow)

    def _follow(self) -> None:
        """A proxy may cut an idle watch: it resumes where it was, for as long as it gets anywhere."""
        version = ""
        while True:
            resumed_from = version
            for line in self._stream:
                change = msgspec.json.decode(line)
                if change["type"] == "ERROR":
                    raise Inconclusive(f"the watch of {self._path} failed: {change['object'].get('message')}")
                version = change["object"]["metadata"]["resourceVersion"]
                if change["type"] != "BOOKMARK" and not self._stopped:
                    self._on_change(change["object"], change["type"] == "DELETED")
                    self._waiter.notify()
            if self._stopped:
                self.whole = True
                return
            if version == resumed_from:
                raise Inconclusive(f"the API server ended the watch of {self._path}")
            self._stream = Stream(self._api, self._path, {**self._query, "resourceVersion": version})

    def stop(self) -> None:
        self._stopped = True
        self._stream.stop()
        with suppress(TimeoutError):
            self._done.result(5)

"""The fake metadata service."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

from aiohttp import web

from spot_chaos._util.durations import parse_duration
from spot_chaos._util.errors import BadInput
from spot_chaos.history.events import MetadataRead
from spot_chaos.metadata.dialects import DIALECTS
from spot_chaos.metadata.listeners import Listeners
from spot_chaos.metadata.machine import Answer, Ask, Machine
from spot_chaos.scenario.clouds import cloud_named, endpoint_variables, http_url

CONTROL_PATH = "/spot-chaos/notice"
READS_KEPT = 10_000
LONGEST_PATH = 200


class _ServedMachine(NamedTuple):
    """A machine, and where its metadata is served."""

    machine: Machine
    host: str
    port: int


class MetadataServer:
    """A cloud's metadata service for any number of nodes, each on a port of its own.

    `on_read` is called on the server's thread, before the answer is sent; it must not call the server. With `control`,
    a POST to /spot-chaos/notice gives that port's node its notice, and a DELETE withdraws it.
    """

    def __init__(
        self,
        cloud: str = "generic",
        *,
        host: str = "127.0.0.1",
        on_read: Callable[[MetadataRead], None] | None = None,
        window: float | str | None = None,
        require_token: bool | None = None,
        control: bool = False,
    ) -> None:
        self.use(cloud, window=window, require_token=require_token)
        self._host = host
        self.on_read = on_read
        self._control = control
        self._nodes: dict[str, _ServedMachine] = {}
        self._opening = threading.Lock()
        self._reads: deque[MetadataRead] = deque(maxlen=READS_KEPT)
        self._noticed: dict[str, MetadataRead] = {}
        self._was_read = threading.Condition()
        self._listeners = Listeners()

    def use(self, cloud: str, *, window: float | str | None = None, require_token: bool | None = None) -> Self:
        """Speak this cloud's dialect from now on. Ports and notices stay.

        Only aws and alibaba have tokens. Unless `require_token` says otherwise, aws demands one and alibaba does not.
        """
        self.cloud = cloud_named(cloud)
        self._window_s = _seconds(window, self.cloud.window_s)
        self._require_token = require_token
        return self

    def port(self, node: str = "node", *, port: int = 0, host: str | None = None) -> int:
        """The node's port. The first use opens it, on `port` or any that is free, and on `host` or the server's."""
        opened = self._node(node, port, host).port
        if port not in (0, opened):
            raise BadInput(f"{node}'s metadata is already on port {opened}")
        return opened

    def url(self, node: str = "node") -> str:
        return http_url(self._node(node).host, self.port(node))

    def env(self, node: str = "node") -> dict[str, str]:
        """The environment variables that point the common clients at this node's metadata."""
        return endpoint_variables(self.url(node))

    def notice(self, node: str = "node", *, window: float | str | None = None) -> float:
        """Publish the node's notice. Returns the deadline in seconds since the epoch, which stays until `reset`."""
        window_s = _seconds(window, self._window_s)
        machine = self._node(node).machine
        return self._listeners.call(partial(machine.doom, window_s)).deadline

    def reset(self, node: str = "node") -> None:
        """Withdraw the node's notice."""
        machine = self._node(node).machine
        self._listeners.call(partial(self._spare, machine))

    @property
    def reads(self) -> list[MetadataRead]:
        """The latest 10,000 requests that were answered, oldest first, without their headers and queries."""
        with self._was_read:
            return list(self._reads)

    def wait_noticed(self, node: str = "node", *, timeout: float = 10.0) -> MetadataRead:
        """The first answer that carried the node's notice. Without one in time, fails and lists what was read."""
        __tracebackhide__ = True
        with self._was_read:
            if read := self._was_read.wait_for(lambda: self._noticed.get(node), timeout):
                return read
        seen = Counter(f"{read.method} {read.path} -> {read.status}" for read in self.reads if read.node == node)
        listed = "".join(f"\n  {count} x {line}" for line, count in seen.most_common(10)) or " nothing"
        raise AssertionError(f"nothing read {node}'s notice within {timeout:g} s. It was asked for:{listed}")

    def close(self) -> None:
        self._listeners.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _node(self, name: str, port: int = 0, host: str | None = None) -> _ServedMachine:
        with self._opening:
            if name not in self._nodes:
                machine, host = Machine(name), host or self._host
                self._nodes[name] = _ServedMachine(
                    machine, host, self._listeners.listen(host, port, partial(self._handle, machine))
                )
            return self._nodes[name]

    def _spare(self, machine: Machine) -> None:
        machine.spare()
        with self._was_read:
            self._noticed.pop(machine.name, None)

    async def _handle(self, machine: Machine, request: web.BaseRequest) -> web.Response:
        if self._control and request.path == CONTROL_PATH:
            answer = self._obey(machine, request.method)
        else:
            method = "GET" if request.method == "HEAD" else request.method
            path = request.path.removesuffix("/") or "/"
            ask = Ask(method, path, request.query, request.headers, await request.read(), self._require_token)
            answer = await DIALECTS[self.cloud.name].serve(machine, ask)
            self._record(machine, request, answer)
        return web.Response(
            text=answer.text, status=answer.status, headers=answer.headers, content_type=answer.content_type
        )

    def _obey(self, machine: Machine, method: str) -> Answer:
        if method == "POST":
            return Answer.json({"deadline": machine.doom(self._window_s).deadline})
        if method == "DELETE":
            self._spare(machine)
            return Answer.json({"deadline": None})
        return Answer.error(405)

    def _record(self, machine: Machine, request: web.BaseRequest, answer: Answer) -> None:
        path = request.rel_url.raw_path[:LONGEST_PATH].encode("ascii", "replace").decode()
        read = MetadataRead(
            node=machine.name, method=request.method, path=path, status=answer.status, noticed=answer.noticed
        )
        if self.on_read:
            self.on_read(read)
        with self._was_read:
            self._reads.append(read)
            if read.noticed:
                self._noticed.setdefault(machine.name, read)
            self._was_read.notify_all()


def _seconds(window: float | str | None, default: float) -> float:
    try:
        return default if window is None else parse_duration(window)
    except ValueError as error:
        raise BadInput(f"window: {error}") from None

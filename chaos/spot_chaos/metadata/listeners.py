"""HTTP listeners on an event loop in a background thread."""

import asyncio
import logging
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from spot_chaos._util.errors import BadInput

type Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

CALL_TIMEOUT_S = 60
STEPS_TO_ACCEPT = 3  # turns of the loop, from accept() until aiohttp knows the connection

# A malformed request gets its 400. Its traceback would quote the request, token and all.
_log = logging.getLogger(__name__)
_log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


class Listeners:
    """Any number of HTTP ports, served by one event loop in a background thread."""

    def __init__(self) -> None:
        self._open: list[tuple[asyncio.Server, web.Server]] = []
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="spot-chaos-metadata", daemon=True)
        self._thread.start()

    def call[Result](self, function: Callable[[], Result]) -> Result:
        """Run a function on the loop, and wait for it."""

        async def on_loop() -> Result:
            return function()

        return self._run(on_loop())

    def listen(self, host: str, port: int, handler: Handler) -> int:
        if not 0 <= port < 65536:
            raise BadInput(f"a port is from 0 to 65535, not {port}")
        try:
            return self._run(self._listen(host, port, handler))
        except OSError as error:
            raise BadInput(f"the metadata server cannot listen on {host}, port {port}: {error}") from None

    def close(self) -> None:
        """Cut every connection, so that no long poll holds this up."""
        if not self._loop.is_closed():
            self._run(self._cut())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join(CALL_TIMEOUT_S)
            self._loop.close()

    def _run[Result](self, work: Coroutine[Any, Any, Result]) -> Result:
        if self._loop.is_closed():
            work.close()
            raise BadInput("the metadata server is closed")
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(CALL_TIMEOUT_S)

    async def _listen(self, host: str, port: int, handler: Handler) -> int:
        # With handler_cancellation, a long poll whose client has left is never counted as answered.
        http = web.Server(handler, handler_cancellation=True, access_log=None, logger=_log)
        sock = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._open.append((await self._loop.create_server(http, sock=sock), http))
        return int(sock.getsockname()[1])

    async def _cut(self) -> None:
        # Closing a listener just after it accepted a connection would leak that socket.
        for listener, _ in self._open:
            self._loop.remove_reader(listener.sockets[0].fileno())
        for _step in range(STEPS_TO_ACCEPT):
            await asyncio.sleep(0)
        for listener, http in self._open:
            listener.close()
            for connection in http.connections:
                if connection.transport:
                    connection.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

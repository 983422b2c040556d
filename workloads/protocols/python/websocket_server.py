"""The server of the `websockets` library. The argument says how it stops: `close` or `exit`."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed


async def echo(socket: ServerConnection) -> None:
    with suppress(ConnectionClosed):
        async for message in socket:
            await socket.send(message)


async def main() -> None:
    host, _, port = os.environ.get("ADDRESS", "127.0.0.1:8080").rpartition(":")
    server = await serve(echo, host, int(port))
    stop = server.close if sys.argv[1] == "close" else lambda: os._exit(0)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop)
    await server.wait_closed()


asyncio.run(main())

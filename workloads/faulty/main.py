"""A small HTTP service that shuts down well, unless its settings say otherwise."""

import asyncio
import os
import signal
import sys
import time

import settings
from server import Service

MARKER = "shutdown finished"
# A client in use sends again sooner than this, and is then told to close. Closing under it would lose its request.
ABANDONED_AFTER_SECONDS = 3.0


async def drain(service: Service, listener: asyncio.Server) -> bool:
    """Waits until every connection and job has ended. False where the time ran out first."""
    service.draining = True
    start = time.monotonic()
    while service.connections or (service.jobs and settings.AWAIT_JOBS):
        now = time.monotonic()
        if now - start >= settings.DRAIN_SECONDS:
            return False
        if now - start >= settings.ACCEPT_SECONDS:
            listener.close()
        for connection in service.connections:
            if connection.idle_since and now - connection.idle_since >= ABANDONED_AFTER_SECONDS:
                connection.writer.close()
        await asyncio.sleep(0.02)
    listener.close()
    return True


async def flush() -> None:
    buffer = b"x" * (settings.FLUSH_MEBIBYTES << 20)
    await asyncio.sleep(settings.FLUSH_SECONDS)
    del buffer


async def shut_down(service: Service, listener: asyncio.Server) -> None:
    if not settings.GRACEFUL:
        return
    print(f"draining {len(service.connections)} connections")
    if settings.FAULT == "false-marker":
        print(MARKER)
        await flush()
        return
    if not await drain(service, listener):
        return
    print("all connections closed")
    await flush()
    if settings.FAULT != "lost-marker":
        print(MARKER)


async def main() -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    await asyncio.sleep(settings.STARTUP_SECONDS)
    service = Service()
    listener = await asyncio.start_server(service.serve, settings.HOST, settings.PORT, backlog=2048)
    print(f"listening on port {listener.sockets[0].getsockname()[1]}")
    await stop.wait()
    await shut_down(service, listener)
    # Whatever is still open dies with the process, as in a JVM whose hooks have returned.
    os._exit(0)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    asyncio.run(main())

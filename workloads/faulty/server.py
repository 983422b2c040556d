"""Just enough HTTP/1.1 to decide what becomes of each connection during a drain."""

import asyncio
import contextlib
import os
import time
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

import settings


class Service:
    def __init__(self) -> None:
        self.draining = False
        self.connections: set[Connection] = set()
        self.jobs: set[asyncio.Task[None]] = set()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(self, reader, writer)
        self.connections.add(connection)
        try:
            with contextlib.suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
                while await connection.exchange():
                    pass
        finally:
            writer.close()
            self.connections.remove(connection)

    def accept_job(self, seconds: float) -> None:
        name = os.urandom(8).hex()

        async def run() -> None:
            await asyncio.sleep(seconds)
            print(f"finished job {name}")

        print(f"accepted job {name}")
        job = asyncio.create_task(run())
        self.jobs.add(job)
        job.add_done_callback(self.jobs.remove)


class Connection:
    def __init__(self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.service, self.reader, self.writer = service, reader, writer
        self.idle_since: float | None = time.monotonic()
        self.answered_in_drain = False

    async def exchange(self) -> bool:
        """Reads one request and answers it. True where the connection stays open."""
        request_line, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        self.idle_since = None
        _, target, version = request_line.split()
        headers = {name: value.strip() for name, _, value in (line.lower().partition(":") for line in lines)}
        await self.reader.readexactly(int(headers.get("content-length", "0")))

        if settings.FAULT == "keep-alive-cut" and self.answered_in_drain:
            return False
        if settings.FAULT == "rejects-while-draining" and self.service.draining:
            return await self.answer(HTTPStatus.SERVICE_UNAVAILABLE, keep=False)

        url = urlsplit(target)
        milliseconds = dict(parse_qsl(url.query)).get("ms", "0")
        if not milliseconds.isdecimal():
            return await self.answer(HTTPStatus.BAD_REQUEST, keep=False)
        if url.path == "/events":
            await self.stream()
            return False
        status = await self.handle(url.path, int(milliseconds))
        # These two bugs need the client to send one more request on this connection.
        polite = settings.FAULT not in ("keep-alive-cut", "rejects-while-draining")
        client_keeps = version == "HTTP/1.1" and headers.get("connection") != "close"
        return await self.answer(status, keep=client_keeps and not (polite and self.service.draining))

    async def handle(self, path: str, milliseconds: int) -> HTTPStatus:
        match path:
            case "/" | "/ready":
                return HTTPStatus.OK
            case "/work" if settings.UPSTREAM_PORT:
                return await ask_upstream(milliseconds)
            case "/work":
                await asyncio.sleep(milliseconds / 1000)
                return HTTPStatus.OK
            case "/jobs":
                self.service.accept_job(milliseconds / 1000)
                return HTTPStatus.ACCEPTED
        return HTTPStatus.NOT_FOUND

    async def answer(self, status: HTTPStatus, *, keep: bool) -> bool:
        body = f"{status.phrase}\n"
        closing = "" if keep else "Connection: close\r\n"
        await self.send(f"HTTP/1.1 {status} {status.phrase}\r\n{closing}Content-Length: {len(body)}\r\n\r\n{body}")
        self.idle_since = time.monotonic()
        self.answered_in_drain = self.service.draining
        return keep

    async def stream(self) -> None:
        """Server-sent events, until the drain starts."""
        await self.send(
            "HTTP/1.1 200 OK\r\nConnection: close\r\n"
            "Content-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        event = "data: tick\n\n"
        while settings.FAULT == "stream-holds-drain" or not self.service.draining:
            await self.send(f"{len(event):x}\r\n{event}\r\n")
            await asyncio.sleep(0.25)
        await self.send("0\r\n\r\n")

    async def send(self, text: str) -> None:
        self.writer.write(text.encode())
        await self.writer.drain()


async def ask_upstream(milliseconds: int) -> HTTPStatus:
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", settings.UPSTREAM_PORT)
        with contextlib.closing(writer):
            writer.write(f"GET /work?ms={milliseconds} HTTP/1.0\r\n\r\n".encode())
            answer = await reader.read()
    except OSError:
        return HTTPStatus.BAD_GATEWAY
    return HTTPStatus.OK if answer.startswith(b"HTTP/1.1 200") else HTTPStatus.BAD_GATEWAY

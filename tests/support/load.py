"""A scripted HTTP server, and a load whose history can be read back."""

import asyncio
import json
import socket
import struct
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from spot_chaos._util.waiting import poll
from spot_chaos.history.recorder import Recorder
from spot_chaos.load.run import LoadRun
from spot_chaos.metadata.listeners import STEPS_TO_ACCEPT
from spot_chaos.scenario.model import Scenario

STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)


def eventually(condition, what="the test's condition"):
    return poll(condition, seconds=90, what=what, every=0.01)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Arrival:
    number: int
    t: float
    port: int
    turn: int  # 0 for the first request of its connection
    line: str
    headers: dict
    body: bytes
    writer: asyncio.StreamWriter

    def answer(self, status=200, body=b"ok", extra=""):
        self.writer.write(f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{extra}\r\n".encode() + body)

    def close(self, last_words=b""):
        self.writer.write(last_words)
        self.writer.close()

    async def drip(self, head):
        self.writer.write(head)
        while not self.writer.is_closing():
            self.writer.write(b"1\r\nx\r\n")
            await asyncio.sleep(0.05)

    def reset(self):
        linger = struct.pack("ii", 1, 0)
        self.writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.writer.transport.abort()


class Server:
    """`script` is called with each arrival. Where it writes nothing, the client hangs."""

    def __init__(self, script=Arrival.answer, host="127.0.0.1", ssl=None):
        self.script = script
        self.arrivals = []
        self._transports = []
        self._listener = socket.create_server((host, 0), backlog=4096)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if ssl else 'http'}://{host}:{self.port}"
        self._ssl = ssl
        self._over = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()

    @property
    def connections(self):
        return len(self._transports)

    def wait_for(self, count):
        eventually(lambda: len(self.arrivals) >= count, f"{count} arrivals")

    async def _serve(self):
        server = await asyncio.start_server(self._talk, sock=self._listener, backlog=4096, ssl=self._ssl)
        await asyncio.to_thread(self._over.wait)
        # A connection that was accepted a moment ago, or has bytes unsent, would outlive the loop and leak.
        asyncio.get_running_loop().remove_reader(self._listener)
        for _ in range(STEPS_TO_ACCEPT + 1):
            await asyncio.sleep(0)
        server.close()
        for transport in self._transports:
            transport.abort()

    async def _talk(self, reader, writer):
        self._transports.append(writer.transport)
        port, turn = writer.get_extra_info("peername")[1], 0
        with suppress(asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            while not writer.is_closing():
                line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
                headers = {name.lower(): value for name, value in (each.split(": ", 1) for each in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                arrival = Arrival(len(self.arrivals), time.time(), port, turn, line, headers, body, writer)
                self.arrivals.append(arrival)
                turn += 1
                if asyncio.iscoroutine(result := self.script(arrival)):
                    await result
        writer.close()


class Load:
    def __init__(self, folder, forks=None):
        self.path = folder / "history.jsonl"
        self.recorder = Recorder()
        self.recorder.begin(self.path, Scenario())
        self.run = LoadRun(self.recorder, forks)
        self.process = psutil.Process(self.run._locust._process.pid)

    def start(self, url, *, pods=1, prestop_s=0.0, **options):
        self.run.start(Scenario.of(options), url=url, pods=pods, prestop_s=prestop_s)

    def events(self, kind=None):
        events = map(json.loads, self.path.read_bytes().split(b"\n")[:-1])
        return [event for event in events if kind in (None, event["e"])]

    def finish(self):
        """The outcomes, each with its start's time, once the ledger is seen to be whole."""
        self.run.finish()
        eventually(lambda: has_ended(self.process), "Locust to exit by itself")
        ledger = [event for event in self.events() if event["src"].startswith("load")]
        for source in {event["src"] for event in ledger}:
            own = [event for event in ledger if event["src"] == source]
            assert [event["n"] for event in own] == list(range(1, len(own) + 1))
            assert own[-1]["e"] == "end"
        starts = [event for event in ledger if event["e"] == "request"]
        ends = [event for event in ledger if event["e"] == "response"]
        began = {_attempt(start): start["t"] for start in starts}
        assert Counter(map(_attempt, starts)) == Counter(map(_attempt, ends)) == Counter(began.keys())
        assert self.events("trouble") == []
        defaults = {"attempt": 0, "error": None, "status": 0, "opened": 0, "idempotent": True, "streaming": False}
        return sorted(({**defaults, **end, "began": began[_attempt(end)]} for end in ends), key=lambda e: e["began"])


def _attempt(event):
    return event["src"], event["id"], event.get("attempt", 0)


@contextmanager
def loading(folder):
    load = Load(folder)
    try:
        yield load
    finally:
        load.run.close()
        load.recorder.close()


def play(load, server, cases, keys, **options):
    """Each case in turn. Returns those keys of what the ledger says of each, once it has one outcome an arrival."""
    names = list(cases)
    server.script = lambda arrival: cases[names[arrival.number % len(names)]][0](arrival)
    load.start(server.url, **options)
    server.wait_for(options.get("in_flight", 0) + 2 * len(names))
    by_port = defaultdict(list)
    for end in load.finish():
        by_port[end["port"]].append(end)
    seen = defaultdict(set)
    for arrival in server.arrivals:
        end = by_port[arrival.port].pop(0)
        assert bool(end["opened"]) == bool(arrival.turn)
        seen[names[arrival.number % len(names)]].add(tuple(end.get(key) or None for key in keys))
    assert not any(by_port.values()), "the ledger has requests that never arrived"
    return seen


def expected(cases):
    return {name: {outcome} for name, (_, outcome) in cases.items()}

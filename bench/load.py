"""The load generator against bare Locust: requests per CPU-second, and memory with many requests in flight.

python bench/load.py [--seconds S] [--rounds N] [--in-flight N]
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import psutil

from spot_chaos._util.waiting import poll
from spot_chaos.history.recorder import Recorder
from spot_chaos.load.run import LoadRun
from spot_chaos.scenario.model import Scenario

CLIENTS = 20
LEAST_RATIO = 0.85
MOST_MEGABYTES = 1000
HELD_PER_SERVER = 5000
# As in every load of ours, every other user opens a fresh connection for each request.
LOCUSTFILE = """
import itertools
from locust import FastHttpUser, task

numbers = itertools.count()

class Bare(FastHttpUser):
    def on_start(self):
        self.headers = {"Connection": "close"} if next(numbers) % 2 == 0 else {}

    @task
    def get(self):
        self.client.get("/", headers=self.headers)
"""


class Servers:
    """Processes that count arrivals and answer at once, or hold every answer back until `release`."""

    def __init__(self, processes: int, *, hold: bool) -> None:
        context = multiprocessing.get_context("fork")
        self._counts = context.RawArray("q", processes)
        self._holding = context.RawValue("b", hold)
        self._listeners = [socket.create_server(("127.0.0.1", 0), backlog=4096, reuse_port=True)]
        address = self._listeners[0].getsockname()
        self._listeners += [socket.create_server(address, backlog=4096, reuse_port=True) for _ in range(processes - 1)]
        self.url = f"http://127.0.0.1:{address[1]}"
        self._processes = [context.Process(target=self._run, args=(n,), daemon=True) for n in range(processes)]

    def __enter__(self) -> Servers:
        for process in self._processes:
            process.start()
        return self

    def __exit__(self, *_: object) -> None:
        for process, listener in zip(self._processes, self._listeners, strict=True):
            process.kill()
            process.join()
            listener.close()

    @property
    def arrivals(self) -> int:
        return sum(self._counts)

    def release(self) -> None:
        self._holding.value = False

    def _run(self, index: int) -> None:
        _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
        asyncio.run(self._serve(index))

    async def _serve(self, index: int) -> None:
        counts, holding = self._counts, self._holding
        held: list[tuple[asyncio.Transport, bytes]] = []

        def answer(transport: asyncio.Transport, request: bytes) -> None:
            closing = b"Connection: close\r\n" if b"close" in request else b""
            transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n%b\r\nok" % closing)
            if closing:
                transport.close()

        class Protocol(asyncio.Protocol):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                self.transport = cast(asyncio.Transport, transport)

            def data_received(self, data: bytes) -> None:
                counts[index] += 1
                if holding.value:
                    held.append((self.transport, data))
                else:
                    answer(self.transport, data)

        server = await asyncio.get_running_loop().create_server(Protocol, sock=self._listeners[index], backlog=4096)
        while holding.value:
            await asyncio.sleep(0.05)
        for transport, request in held:
            answer(transport, request)
        await server.serve_forever()


def load_processes() -> list[psutil.Process]:
    """This one, which writes the ledger, and every Locust below it."""
    found = [psutil.Process()]
    for child in found[0].children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] if "-m" in child.cmdline() else []
    return found


def requests_per_cpu_second(servers: Servers, seconds: float) -> float:
    warm = servers.arrivals + 1000
    poll(lambda: servers.arrivals > warm, seconds=60, what="the load to start")
    processes = load_processes()

    def reading() -> tuple[int, float]:
        return servers.arrivals, sum(sum(process.cpu_times()[:2]) for process in processes)

    first = reading()
    time.sleep(seconds)
    last = reading()
    return (last[0] - first[0]) / (last[1] - first[1])


@contextmanager
def bare(url: str, locustfile: Path) -> Iterator[None]:
    flags = f"--headless --only-summary --users {CLIENTS} --spawn-rate {CLIENTS} --run-time 10m --host {url}"
    command = [sys.executable, "-m", "locust", "-f", str(locustfile), *flags.split()]
    clean = {"HOME": str(locustfile.parent), "PATH": os.defpath}
    with subprocess.Popen(command, cwd=locustfile.parent, env=clean, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def ours(url: str, history: Path, pods: int = 1, **options: object) -> Iterator[LoadRun]:
    scenario, recorder = Scenario.of(options), Recorder()
    recorder.begin(history, scenario)
    load = LoadRun(recorder)
    try:
        load.start(scenario, url=url, pods=pods, prestop_s=0)
        yield load
        load.finish()
    finally:
        load.close()
        recorder.close()


def compare_speed(folder: Path, seconds: float, rounds: int) -> bool:
    locustfile, history = folder / "bare.py", folder / "history.jsonl"
    locustfile.write_text(LOCUSTFILE)
    rates: dict[str, list[float]] = {}
    with Servers(1, hold=False) as servers:
        for _ in range(rounds):
            for name, arm in {
                "bare FastHttpUser": bare(servers.url, locustfile),
                "built-in load, with the ledger": ours(servers.url, history, in_flight=CLIENTS),
                "same locustfile, with the ledger": ours(servers.url, history, locustfile=locustfile),
            }.items():
                with arm:
                    rates.setdefault(name, []).append(requests_per_cpu_second(servers, seconds))
    medians = [statistics.median(each) for each in rates.values()]
    for name, median in zip(rates, medians, strict=True):
        print(f"{name:34}{median:8,.0f} requests per CPU-second {median / medians[0]:6.0%}")
    return min(medians) / medians[0] >= LEAST_RATIO


def hold_many(folder: Path, count: int) -> bool:
    history, pods = folder / "history.jsonl", max(count // 1000, 1)
    count -= count % pods
    with (
        Servers(count // HELD_PER_SERVER + 1, hold=True) as servers,
        ours(servers.url, history, pods, in_flight=count // pods) as load,
    ):
        poll(lambda: servers.arrivals >= count, seconds=100, what=f"{count} requests to be open")
        load.stop()
        servers.release()
        load.wait_outcomes()
        processes = load_processes()
        megabytes = sum(map(peak_bytes, processes)) / 1e6
    events = [json.loads(line) for line in history.read_bytes().splitlines()]
    starts = Counter((event["src"], event["id"]) for event in events if event["e"] == "request")
    oks = Counter((event["src"], event["id"]) for event in events if event["e"] == "response" and "error" not in event)
    print(
        f"{count:,} in flight: {servers.arrivals:,} arrivals, {starts.total():,} starts, {oks.total():,} ok; "
        f"{megabytes:.0f} MB at the peak, in {len(processes)} processes with this one"
    )
    return starts == oks and len(starts) == servers.arrivals == count and megabytes < MOST_MEGABYTES


def peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--in-flight", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        met = [
            compare_speed(Path(name), arguments.seconds, arguments.rounds),
            hold_many(Path(name), arguments.in_flight),
        ]
    sys.exit(0 if all(met) else "a target was missed")


if __name__ == "__main__":
    main()

"""The load generator against bare Locust: requests per CPU-second, and memory with many requests in flight.

python bench/load.py [--seconds S] [--rounds N] [--in-flight N] [--protocols NAME…]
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
from functools import partial
from pathlib import Path
from typing import cast

import psutil
from load_peers import ANSWERS, GRPC_PATH, LOCUSTFILES

from spot_chaos._util.waiting import poll
from spot_chaos.history.recorder import Recorder
from spot_chaos.load.run import LoadRun
from spot_chaos.scenario.model import Scenario

PROTOCOLS = ["http1", *LOCUSTFILES]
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

    def __init__(self, processes: int, *, hold: bool, protocol: str = "http1") -> None:
        self._protocol = protocol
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

        def count() -> None:
            counts[index] += 1

        factory = partial(ANSWERS[self._protocol], count) if self._protocol in ANSWERS else Protocol
        server = await asyncio.get_running_loop().create_server(factory, sock=self._listeners[index], backlog=4096)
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


def requests_per_cpu_second(arms: list[tuple[Servers, list[psutil.Process]]], seconds: float) -> list[float]:
    """All arms run at once, so that they meet the same machine, until each has had that many seconds of CPU."""

    def reading() -> list[tuple[int, float]]:
        return [(servers.arrivals, sum(sum(each.cpu_times()[:2]) for each in own)) for servers, own in arms]

    first = reading()
    while True:
        time.sleep(0.5)
        gains = [(now[0] - then[0], now[1] - then[1]) for then, now in zip(first, reading(), strict=True)]
        if all(cpu_s >= seconds for _, cpu_s in gains):
            return [requests / cpu_s for requests, cpu_s in gains]


@contextmanager
def bare(url: str, locustfile: Path) -> Iterator[psutil.Process]:
    flags = f"--headless --only-summary --users {CLIENTS} --spawn-rate {CLIENTS} --run-time 10m --host {url}"
    command = [sys.executable, "-m", "locust", "-f", str(locustfile), *flags.split()]
    clean = {"HOME": str(locustfile.parent), "PATH": os.defpath}
    with subprocess.Popen(command, cwd=locustfile.parent, env=clean, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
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


def fresh_share(history: Path) -> float:
    events = map(json.loads, history.read_bytes().split(b"\n")[:-1])
    ends = [event for event in events if event["e"] == "response"]
    return statistics.fmean(not end.get("opened") for end in ends[len(ends) // 2 :])


def race(folder: Path, protocol: str, library: str, *, same_file: bool, seconds: float) -> list[float]:
    """Requests per CPU-second with the ledger, and with the bare library."""
    locustfile, history = folder / "bare.py", folder / "history.jsonl"
    source = LOCUSTFILES[protocol][library] if protocol in LOCUSTFILES else LOCUSTFILE
    locustfile.write_text(source)
    built_in = {"in_flight": CLIENTS, "protocol": protocol, "path": GRPC_PATH if protocol == "grpc" else "/"}
    with (
        Servers(1, hold=False, protocol=protocol) as one,
        Servers(1, hold=False, protocol=protocol) as other,
        ours(one.url, history, **({"locustfile": locustfile} if same_file else built_in)),
    ):
        poll(lambda: one.arrivals > 2000, seconds=120, what="the load to start")
        processes = load_processes()
        locustfile.write_text(f"FRESH_SHARE = {fresh_share(history)}{source}")
        with bare(other.url, locustfile) as process:
            poll(lambda: other.arrivals > 200, seconds=120, what="bare Locust to start")
            return requests_per_cpu_second([(one, processes), (other, [process])], seconds)


def compare_speed(folder: Path, protocol: str, seconds: float, rounds: int) -> bool:
    met = True
    for library in LOCUSTFILES.get(protocol, ["FastHttpUser"]):
        for same_file in [False, True] if protocol == "http1" else [False]:
            races = [race(folder, protocol, library, same_file=same_file, seconds=seconds) for _ in range(rounds)]
            ledger, alone = sorted(races, key=lambda rates: rates[0] / rates[1])[rounds // 2]
            name = "the same locustfile" if same_file else "the built-in load"
            rates = f"{name} {ledger:,.0f}, bare {library} {alone:,.0f}"
            print(f"{protocol}: {rates} requests per CPU-second: {ledger / alone:.0%}", flush=True)
            met &= ledger / alone >= LEAST_RATIO
    return met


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
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--in-flight", type=int, default=20_000)
    parser.add_argument("--protocols", nargs="+", choices=PROTOCOLS, default=PROTOCOLS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        met = [
            *(compare_speed(Path(name), each, arguments.seconds, arguments.rounds) for each in arguments.protocols),
            hold_many(Path(name), arguments.in_flight),
        ]
    sys.exit(0 if all(met) else "a target was missed")


if __name__ == "__main__":
    main()

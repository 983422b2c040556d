"""Finds what each real server truly loses when it is stopped, with plain clients, no cluster and none of spot_chaos.

    clusters/offline/lab run python bench/server_truth.py [NAME…]

Exits with 1 if a variant does not behave as workloads/servers/servers.toml says. docs/servers.md has the method.
"""

import argparse
import http.client
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from server_table import GRACE_S, HTTP1_SERVERS, PORT, PRESTOP_S, SIDECAR_IMAGE, Variant, row, variants

CLIENTS = 40
WARM_UP_S = 7
# Spread out, so that even slow requests are at every stage when the signal comes.
STARTS_S = [(WARM_UP_S - 1) * n / CLIENTS for n in range(CLIENTS)]
ROUTING_LAG_S = 1
START_WITHIN_S = 180
# A reused connection that closes this soon after a request, with no answer, is the race that HTTP lets clients resend.
AT_ONCE_S = 0.1
CLEAN_EXITS = (0, 128 + signal.SIGTERM, 128 + signal.SIGQUIT)


def docker(*arguments: str) -> str:
    done = subprocess.run(["docker", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"docker {arguments[0]}: {done.stdout}")
    return done.stdout.strip()


@contextmanager
def running(variant: Variant) -> Iterator[tuple[str, int]]:
    """The server's container, and the port of the loopback that leads to it."""
    with ExitStack() as stack:

        def start(*arguments: str) -> str:
            container = docker("create", *arguments)
            stack.callback(docker, "rm", "--force", container)
            return docker("start", container)

        network = f"--publish=127.0.0.1::{PORT}"
        sidecar = variant.sidecar and start(network, SIDECAR_IMAGE, *shlex.split(variant.sidecar))
        env = [f"--env={name}={value}" for name, value in variant.env.items()]
        server = start(f"--network=container:{sidecar}" if sidecar else network, *env, variant.tag, *variant.argv)
        yield server, int(docker("port", sidecar or server, str(PORT)).rpartition(":")[2])


def connect(port: int) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=GRACE_S))


def ask(connection: http.client.HTTPConnection, path: str) -> str:
    """How one request ended: `ok`, `resendable`, or the way in which it was lost."""
    reused, sent = connection.sock is not None, time.monotonic()
    answer = None
    try:
        connection.request("GET", path)
        answer = connection.getresponse()
        body = answer.read()
    except OSError, http.client.HTTPException:
        connection.close()
        return "resendable" if reused and answer is None and time.monotonic() - sent < AT_ONCE_S else "cut"
    return "ok" if (answer.status, body) == (200, b"ok") else f"status {answer.status}"


def client(port: int, path: str, delay_s: float, routed_away: threading.Event) -> list[tuple[float, str]]:
    """Asks without a pause. Once routing has moved, its next new connection would go to another pod, so it ends."""
    time.sleep(delay_s)
    endings = []
    with connect(port) as connection:
        while connection.sock is not None or not routed_away.is_set():
            ending = ask(connection, path)
            endings.append((time.monotonic(), ending))
    return endings


def await_answer(server: str, port: int, path: str) -> None:
    deadline = time.monotonic() + START_WITHIN_S
    with connect(port) as connection:
        while ask(connection, path) != "ok":
            if time.monotonic() > deadline or docker("inspect", "--format={{.State.Running}}", server) != "true":
                raise RuntimeError(f"the server did not start:\n{docker('logs', server)}")
            time.sleep(0.5)


def trial(variant: Variant, show_logs: bool) -> bool:
    routed_away = threading.Event()
    with ThreadPoolExecutor(CLIENTS) as pool, running(variant) as (server, port):
        await_answer(server, port, variant.path)
        try:
            clients = [pool.submit(client, port, variant.path, delay_s, routed_away) for delay_s in STARTS_S]
            time.sleep(WARM_UP_S)
        finally:
            routed_away.set()
        time.sleep(PRESTOP_S - ROUTING_LAG_S)
        signalled = time.monotonic()
        docker("stop", "-t", str(GRACE_S - PRESTOP_S), server)
        took_s = time.monotonic() - signalled
        code = int(docker("inspect", "--format={{.State.ExitCode}}", server))
        endings = [ending for one in clients for ending in one.result()]
        if show_logs:
            print(docker("logs", server), file=sys.stderr)
    if early := Counter(ending for t, ending in endings if t < signalled and ending != "ok"):
        raise RuntimeError(f"{variant.server} failed before its stop signal: {dict(early)}")
    counts = Counter(ending for t, ending in endings if t >= signalled)
    served, resendable = counts.pop("ok", 0), counts.pop("resendable", 0)
    truth = "fail" if counts or code not in CLEAN_EXITS else "pass" if served else "nothing was open"
    lost = ", ".join(f"{count} {ending}" for ending, count in counts.most_common()) or 0
    said = truth if truth == variant.truth else f"**{truth}**, not {variant.truth}"
    print(row(variant.server, variant.name, served, resendable, lost, f"{code} in {took_s:.1f} s", said), flush=True)
    return truth == variant.truth


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="SERVER, VARIANT or SERVER/VARIANT; all by default")
    parser.add_argument("--logs", action="store_true", help="print each server's log to stderr")
    options = parser.parse_args()
    try:
        chosen = variants(HTTP1_SERVERS, options.names)
    except ValueError as error:
        parser.error(str(error))
    print(row("Server", "Variant", "Served after the signal", "Resendable", "Lost", "Exit", "Truth"))
    print("|---" * 7 + "|")
    results = [trial(variant, options.logs) for variant in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

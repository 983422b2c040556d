"""The master of Locust's distributed mode. It sends no load: it deals out the plan and relays the rest."""

# mypy: allow-untyped-calls

import math
import secrets
import subprocess
import sys
import time
from collections.abc import Callable

import gevent  # type: ignore[import-untyped]
from gevent.queue import Queue  # type: ignore[import-untyped]
from locust.env import Environment
from locust.exception import RPCError
from locust.rpc import Message

from spot_chaos._util.errors import BadInput
from spot_chaos.load.generator.worker import VERSION, Invitation
from spot_chaos.load.messages import Failed, LoadPlan, Share, encode, frame

CLOCK_READINGS = 10


class Master:
    """Locust's master: it starts or admits the workers, and carries messages between them and the drill."""

    def __init__(self, environment: Environment, plan: LoadPlan, send: Callable[[bytes], None]) -> None:
        self._environment, self._plan, self._send = environment, plan, send
        self._token = secrets.token_hex()
        self._hellos = Queue()
        self._clocks: dict[str, Queue] = {}
        self._shares: dict[str, Share] = {}
        try:
            self._runner = environment.create_master_runner(*plan.bind)
        except RPCError, SystemExit:
            host, port = plan.bind
            raise BadInput(f"cannot listen on {host}:{port}: give --load-bind a free port of this machine") from None
        self._runner.register_message("spot-hello", lambda msg, **_: self._hellos.put(msg))
        self._runner.register_message("spot-clock", lambda msg, **_: self._clocks[msg.node_id].put(msg.data["t"]))
        self._runner.register_message("spot-up", self._relay)

    def start(self) -> Callable[[bytes], None]:
        """Returns what passes a command on to every worker."""
        for _ in range(self._plan.processes):
            gevent.spawn(self._run_local_worker)
        gevent.spawn(self._gather)
        return self._command

    def _command(self, payload: bytes) -> None:
        for worker in self._shares:
            self._runner.send_message("spot-command", {"payload": payload}, worker)

    def _relay(self, msg: Message, **_: object) -> None:
        if msg.node_id in self._shares:
            self._send(msg.data["payload"])

    def _run_local_worker(self) -> None:
        """It stays in this process group, and ends with this process, which holds its standard input."""
        host = self._plan.bind[0]
        invitation = Invitation(
            "127.0.0.1" if host in ("*", "0.0.0.0") else host, self._runner.server.port, self._token
        )
        command = [sys.executable, "-P", "-m", "spot_chaos.load.generator"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        assert process.stdin
        process.stdin.write(frame(encode(invitation)))
        self._send(encode(Failed(f"a local load worker ended with code {process.wait()}")))

    def _gather(self) -> None:
        plan = self._plan
        places = {False: plan.processes, True: plan.remote_workers}
        while any(places.values()):
            hello = self._hellos.get()
            remote = hello.data["token"] != self._token
            if places[remote] and hello.data["version"] == VERSION:
                places[remote] -= 1
                offset_s = self._clock_offset_s(hello.node_id) if remote else 0.0
                self._shares[hello.node_id] = Share(len(self._shares), offset_s, remote)
            else:
                self._turn_away(hello)
        self._environment.events.test_start.fire(environment=self._environment)
        for worker, share in self._shares.items():
            self._runner.send_message("spot-plan", {"payload": encode((plan, share))}, worker)
        for hello in self._hellos:
            self._turn_away(hello)

    def _turn_away(self, hello: Message) -> None:
        reason = "the drill has all its workers" if hello.data["version"] == VERSION else f"the drill runs {VERSION}"
        self._runner.send_message("spot-refusal", {"reason": reason}, hello.node_id)

    def _clock_offset_s(self, worker: str) -> float:
        """As NTP does it: the quickest round trip has the least room for error."""
        answers = self._clocks[worker] = Queue()
        quickest_s, offset_s = math.inf, 0.0
        for _ in range(CLOCK_READINGS):
            asked = time.time()
            self._runner.send_message("spot-clock", None, worker)
            theirs = answers.get()
            trip_s = time.time() - asked
            if trip_s < quickest_s:
                quickest_s, offset_s = trip_s, asked + trip_s / 2 - theirs
        return offset_s

"""A worker of Locust's distributed mode, on this machine or another."""

import signal
import time
from importlib.metadata import version

import gevent  # type: ignore[import-untyped]
import locust
import msgspec
import zmq
from gevent.event import AsyncResult  # type: ignore[import-untyped]
from locust.env import Environment
from locust.rpc import Message

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.load.addresses import check_address
from spot_chaos.load.generator import locustfile
from spot_chaos.load.generator.agent import Agent
from spot_chaos.load.messages import Failed, LoadPlan, Share, encode

VERSION = f"pytest-spot-chaos {version('pytest-spot-chaos')}"
MASTER_SILENCE_S = 20.0


class Invitation(msgspec.Struct, tag=True):
    """Where a worker finds its master. The token tells the master's own workers from remote ones."""

    host: str
    port: int
    token: str = ""


class Worker:
    """A Locust worker: it joins a master, and runs the share of the load that it is given."""

    def __init__(self, invitation: Invitation) -> None:
        self._environment = Environment(events=locust.events)
        try:
            self._runner = runner = self._environment.create_worker_runner(invitation.host, invitation.port)
        except ConnectionError:
            raise Inconclusive(f"no drill answered at {invitation.host}:{invitation.port}") from None
        self._agent: Agent | None = None
        self._ending = AsyncResult()
        runner.register_message("spot-clock", lambda **_: runner.send_message("spot-clock", {"t": time.time()}))
        runner.register_message("spot-plan", self._begin)
        runner.register_message("spot-command", self._obey)
        runner.register_message("spot-refusal", lambda msg, **_: self._ending.set(msg.data["reason"]))
        disconnections = runner.client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        gevent.spawn(disconnections.recv).link(lambda _: self._ending.set("the drill went away"))
        runner.send_message("spot-hello", {"token": invitation.token, "version": VERSION})

    def run(self) -> None:
        """Returns when the drill has gone, if this worker's ledger was whole by then."""
        joined = time.time()
        while not self._ending.wait(1):
            if time.time() - (self._runner.last_heartbeat_timestamp or joined) > MASTER_SILENCE_S:
                self._ending.set(f"the drill has been silent for {MASTER_SILENCE_S:g} s")
        if not (self._agent and self._agent.ledger.ended):
            raise Inconclusive(self._ending.value)

    def _begin(self, msg: Message, **_: object) -> None:
        plan, share = msgspec.msgpack.decode(msg.data["payload"], type=tuple[LoadPlan, Share])
        signal.alarm(plan.lifetime_s)
        try:
            for address in plan.target.addresses:
                check_address(address)
            if plan.locustfile:
                locustfile.load(self._environment, plan, remote=share.remote)
        except BadInput as error:
            self._send(encode(Failed(f"load worker {share.index}: {error}")))
        else:
            self._agent = Agent(self._environment, plan, share, self._send)

    def _obey(self, msg: Message, **_: object) -> None:
        assert self._agent
        self._agent.obey(msg.data["payload"])

    def _send(self, payload: bytes) -> None:
        self._runner.send_message("spot-up", {"payload": payload})

"""A process sends the whole load itself, or is the master of workers that do, or is one of those."""

import signal
from collections.abc import Callable

import locust
import msgspec
from locust.env import Environment

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.load.generator import locustfile
from spot_chaos.load.generator.agent import Agent
from spot_chaos.load.generator.master import Master
from spot_chaos.load.generator.pipes import Pipes
from spot_chaos.load.generator.worker import Invitation, Worker
from spot_chaos.load.messages import Accepted, Failed, LoadPlan, Share, encode
lazy from spot_chaos.load.generator.reflection import reflect


def serve() -> None:
    """Runs until standard input ends."""
    pipes = Pipes()
    first = msgspec.msgpack.decode(pipes.receive(), type=LoadPlan | Invitation)
    if isinstance(first, Invitation):
        Worker(first).run()
        return
    signal.alarm(first.lifetime_s)
    try:
        obey = _lead(first, pipes)
    except (BadInput, Inconclusive) as error:
        pipes.send(encode(Failed(str(error), bad_input=isinstance(error, BadInput))))
        pipes.receive()
        return
    pipes.send(encode(Accepted()))
    while True:
        obey(pipes.receive())


def _lead(plan: LoadPlan, pipes: Pipes) -> Callable[[bytes], None]:
    if plan.needs_reflection:
        plan = msgspec.structs.replace(plan, grpc_schema=reflect(plan))
    environment = Environment(events=locust.events)
    master = Master(environment, plan, pipes.send) if plan.workers > 1 else None
    if not master:
        environment.create_local_runner()
    if plan.locustfile:
        locustfile.load(environment, plan, remote=False)
    return master.start() if master else Agent(environment, plan, Share(), pipes.send).obey

"""One process's share of the load: it starts the users, obeys commands and reports."""

# mypy: allow-untyped-calls

import math
import random
import time
from collections.abc import Callable

import gevent  # type: ignore[import-untyped]
import msgspec
from locust import User
from locust.env import Environment

from spot_chaos.load.generator import locustfile
from spot_chaos.load.generator.adapters import LocustfileRequests
from spot_chaos.load.generator.client import Client
from spot_chaos.load.generator.ledger import Ledger
from spot_chaos.load.generator.self_reporting import SelfReports, reports_itself
from spot_chaos.load.generator.users import added_users, built_in_users
from spot_chaos.load.messages import (
    AddClients,
    Command,
    Failed,
    Finish,
    HangUp,
    LoadPlan,
    SetTimeout,
    Share,
    Stop,
    WarmUp,
    encode,
)

TICK_S = 0.05
LISTENERS_S = 5.0
_decode = msgspec.msgpack.Decoder(Command).decode


class Agent:
    """The part of a Locust process that runs its share of the users, obeys the drill's commands and reports to it."""

    def __init__(self, environment: Environment, plan: LoadPlan, share: Share, send: Callable[[bytes], None]) -> None:
        assert environment.runner
        self._environment, self._plan, self._share, self._send = environment, plan, share, send
        self._users = environment.runner.user_greenlets
        self._obeyed = 0
        self._added: list[Client] = []
        self.ledger = Ledger(plan, share)
        self._spawn(self._start_locustfile if plan.locustfile else self._start_built_in)
        self._spawn(self._tick)

    def obey(self, payload: bytes) -> None:
        match command := _decode(payload):
            case AddClients():
                self._add_clients(command)
            case WarmUp(timeout_s):
                self.ledger.warm_up(timeout_s)
            case SetTimeout(timeout_s):
                self.ledger.set_timeout(timeout_s)
            case HangUp(before):
                self.ledger.hang_up_before = before
            case Stop(only_connecting=True):
                self.ledger.routed_away = True
            case Stop():
                self.ledger.stopped = True
            case Finish():
                self.ledger.hang_up_before = math.inf
                self._spawn(self._finish)
        self._obeyed += 1
        self._report()

    def _spawn(self, work: Callable[[], None]) -> None:
        def failed(greenlet: gevent.Greenlet) -> None:
            self._send(encode(Failed(f"Locust failed: {locustfile.describe(greenlet.exception, self._plan)}")))

        gevent.spawn(work).link_exception(failed)

    def _start_built_in(self) -> None:
        for user in built_in_users(self._environment, self._plan, self.ledger, self._share.index):
            user.start(self._users)

    def _add_clients(self, wanted: AddClients) -> None:
        own = len(range(self._share.index, wanted.total, self._plan.workers))
        while len(self._added) > own:
            self._added.pop().dismissed = True
        for client, user in added_users(self._environment, self._plan, self.ledger, wanted, own - len(self._added)):
            self._added.append(client)
            user.start(self._users)

    def _start_locustfile(self) -> None:
        environment, plan, ledger = self._environment, self._plan, self.ledger
        random.seed(f"{plan.seed}/{self._share.index}")
        sender = LocustfileRequests(environment, plan, ledger)
        classes = list(locustfile.user_classes(environment, plan.clients))
        numbers = [number for number in plan.clients_of(self._share.index) if number < len(classes)]
        clients = [Client(plan, ledger, fresh=number % 2 == 0) for number in numbers]
        for client in clients:
            ledger.enrol(client)
        if any(map(reports_itself, environment.user_classes)):
            own = [client for number, client in zip(numbers, clients, strict=True) if reports_itself(classes[number])]
            SelfReports(environment, plan, ledger, sender).clients.update(own)
        environment.events.test_start.fire(environment=environment)
        began = ledger.now()
        for number, client in zip(numbers, clients, strict=True):
            time.sleep(max(began + number / plan.clients * plan.ramp_s - ledger.now(), 0))
            user: User = classes[number](environment)
            greenlet = user.start(self._users)
            sender.clients[greenlet] = client
            greenlet.link(lambda _, client=client: ledger.dismiss(client))
        environment.events.spawning_complete.fire(user_count=len(clients))

    def _tick(self) -> None:
        stall_s = 0.0
        while True:
            self.ledger.interrupt_overdue()
            self._report(stall_s)
            due = time.monotonic() + TICK_S
            time.sleep(TICK_S)
            stall_s = max(time.monotonic() - due, 0.0)

    def _finish(self) -> None:
        self.ledger.interrupt_overdue()
        while self.ledger.open:
            time.sleep(0.005)
        gevent.spawn(self._environment.events.test_stop.fire, environment=self._environment).join(LISTENERS_S)
        self.ledger.end()
        self._report()

    def _report(self, stall_s: float = 0.0) -> None:
        self._send(encode(self.ledger.report(obeyed=self._obeyed, stall_s=stall_s)))

"""The built-in traffic: clients in a closed loop, or arrivals at a fixed rate."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import gevent  # type: ignore[import-untyped]
from locust import User, task
from locust.env import Environment
from locust.exception import StopUser

from spot_chaos.load.generator.client import Client
from spot_chaos.load.generator.ledger import Ledger
from spot_chaos.load.generator.transports import TRANSPORTS
from spot_chaos.load.generator.transports.base import Transport
from spot_chaos.load.messages import AddClients, LoadPlan


class ClosedLoop(User):
    """A user that waits for each answer before it sends again.

    It starts its requests on a fixed grid of times, so that the users stay evenly spread, even after a stall.
    """

    def __init__(
        self,
        environment: Environment,
        ledger: Ledger,
        client: Client,
        transport: Transport[Any],
        first: float,
        period_s: float,
    ) -> None:
        super().__init__(environment)
        self._ledger, self._client, self._transport = ledger, client, transport
        self._first, self._period_s = first, period_s

    @task
    def send(self) -> None:
        due, period_s = self._first, self._period_s
        while True:
            time.sleep(max(max(due, self._client.resume_at) - self._ledger.now(), 0))
            if self._client.dismissed:
                self._client.pool.hang_up()
                self._ledger.dismiss(self._client)
                raise StopUser
            if period_s:
                due = self._first + period_s * (round((self._ledger.now() - self._first) / period_s) + 1)
            self._client.call(self._transport)


class FixedRate(User):
    """A user that starts requests at a fixed rate whatever the answers, with a greenlet for each."""

    def __init__(self, environment: Environment, plan: LoadPlan, ledger: Ledger, index: int, rate: float) -> None:
        super().__init__(environment)
        self._ledger = ledger
        self._transport = TRANSPORTS[plan.protocol](plan, ledger)
        self._clients = [Client(plan, ledger, fresh=fresh) for fresh in (True, False)]
        self._first, self._gap_s = ledger.now() + index / rate, plan.workers / rate

    @task
    def send(self) -> None:
        for arrival in itertools.count():
            time.sleep(max(self._first + arrival * self._gap_s - self._ledger.now(), 0))
            if self._ledger.stopped:
                raise StopUser
            gevent.spawn(self._clients[arrival % 2].call, self._transport)


def built_in_users(environment: Environment, plan: LoadPlan, ledger: Ledger, index: int) -> list[User]:
    environment.user_classes = [ClosedLoop, FixedRate]
    if plan.rate:
        return [FixedRate(environment, plan, ledger, index, plan.rate)]
    now, transport = ledger.now(), TRANSPORTS[plan.protocol](plan, ledger)
    users: list[User] = []
    for number in plan.clients_of(index):
        period_s = plan.periods_s[number % len(plan.periods_s)]
        client = Client(plan, ledger, fresh=number % 2 == 0)
        ledger.enrol(client)
        first = now + number / plan.clients * (period_s or plan.ramp_s)
        users.append(ClosedLoop(environment, ledger, client, transport, first, period_s))
    return users


def added_users(
    environment: Environment, plan: LoadPlan, ledger: Ledger, wanted: AddClients, count: int
) -> Iterator[tuple[Client, User]]:
    now, transport = ledger.now(), TRANSPORTS[plan.protocol](plan, ledger)
    for number in range(count):
        client = Client(plan, ledger, fresh=False)
        ledger.enrol(client)
        first = now + number / count * wanted.spread_s
        yield client, ClosedLoop(environment, ledger, client, transport, first, wanted.period_s)

"""The built-in traffic: clients in a closed loop, or arrivals at a fixed rate."""

import itertools
import time
from collections.abc import Iterator

import gevent  # type: ignore[import-untyped]
from locust import User, task
from locust.env import Environment
from locust.exception import StopUser

from spot_chaos.load.generator.client import Client
from spot_chaos.load.generator.ledger import Ledger
from spot_chaos.load.generator.wire import Request
from spot_chaos.load.messages import AddClients, LoadPlan


class ClosedLoop(User):
    """Starts on a grid of its own, so that the clients stay evenly spread, even after a stall."""

    def __init__(
        self, environment: Environment, ledger: Ledger, client: Client, request: Request, first: float, period_s: float
    ) -> None:
        super().__init__(environment)
        self._ledger, self._client, self._request = ledger, client, request
        self._first, self._period_s = first, period_s

    @task
    def send(self) -> None:
        due, period_s = self._first, self._period_s
        while True:
            time.sleep(max(max(due, self._client.resume_at) - self._ledger.now(), 0))
            if self._client.dismissed:
                self._client.hang_up()
                self._ledger.dismiss(self._client)
                raise StopUser
            if period_s:
                due = self._first + period_s * (round((self._ledger.now() - self._first) / period_s) + 1)
            self._client.call(self._request)


class FixedRate(User):
    """Keeps to its timetable whatever the answers, with a greenlet for each request."""

    def __init__(self, environment: Environment, plan: LoadPlan, ledger: Ledger, index: int, rate: float) -> None:
        super().__init__(environment)
        self._ledger = ledger
        self._kinds = [(Client(plan, ledger, fresh=request.fresh), request) for request in _requests(plan)]
        self._first, self._gap_s = ledger.now() + index / rate, plan.workers / rate

    @task
    def send(self) -> None:
        for arrival in itertools.count():
            time.sleep(max(self._first + arrival * self._gap_s - self._ledger.now(), 0))
            if self._ledger.stopped:
                raise StopUser
            client, request = self._kinds[arrival % 2]
            gevent.spawn(client.call, request)


def _requests(plan: LoadPlan) -> list[Request]:
    """On a fresh connection, and on a pooled one."""
    headers = plan.headers.items()
    return [Request.build(plan.target, plan.method, plan.path, headers, plan.body, fresh=not n) for n in range(2)]


def built_in_users(environment: Environment, plan: LoadPlan, ledger: Ledger, index: int) -> list[User]:
    environment.user_classes = [ClosedLoop, FixedRate]
    if plan.rate:
        return [FixedRate(environment, plan, ledger, index, plan.rate)]
    now, requests = ledger.now(), _requests(plan)
    users: list[User] = []
    for number in plan.clients_of(index):
        request, period_s = requests[number % 2], plan.periods_s[number % len(plan.periods_s)]
        client = Client(plan, ledger, fresh=request.fresh)
        ledger.enrol(client)
        first = now + number / plan.clients * (period_s or plan.ramp_s)
        users.append(ClosedLoop(environment, ledger, client, request, first, period_s))
    return users


def added_users(
    environment: Environment, plan: LoadPlan, ledger: Ledger, wanted: AddClients, count: int
) -> Iterator[tuple[Client, User]]:
    now, (_, request) = ledger.now(), _requests(plan)
    for number in range(count):
        client = Client(plan, ledger, fresh=request.fresh)
        ledger.enrol(client)
        first = now + number / count * wanted.spread_s
        yield client, ClosedLoop(environment, ledger, client, request, first, wanted.period_s)

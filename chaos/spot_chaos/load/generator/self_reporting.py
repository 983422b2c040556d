"""Recording the users of a locustfile that bring their own client, and report through Locust's `request` event."""

# mypy: allow-untyped-calls

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gevent  # type: ignore[import-untyped]
from locust import FastHttpUser, HttpUser, TaskSet, User
from locust.env import Environment
from locust.user.task import DefaultTaskSet

from spot_chaos.history.events import RequestEnd
from spot_chaos.load.generator.adapters import LocustfileRequests
from spot_chaos.load.generator.client import NEVER, PAUSE_AFTER_ERROR_S, Client
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.messages import LoadPlan


def reports_itself(user: type[User]) -> bool:
    return not issubclass(user, HttpUser | FastHttpUser)


class _Silence:
    """The time since a running task began or last reported. The ledger closes it once that passes the timeout."""

    def __init__(self, entry: OpenRequest, expire: Callable[[], None]) -> None:
        self.entry = entry
        self.close = expire
        entry.connection = self


class SelfReports:
    """Writes each report into the ledger, with a start as long ago as the report says.

    A call is only reported once it is over, so one that hangs would leave no trace. A task that is silent for the
    whole timeout therefore counts as a request that timed out.
    """

    def __init__(self, environment: Environment, plan: LoadPlan, ledger: Ledger, sender: LocustfileRequests) -> None:
        self._plan, self._ledger, self._sender = plan, ledger, sender
        self._silences: dict[Client, _Silence] = {}
        self._in_task: set[Client] = set()
        self._timed_out: set[Client] = set()
        self._on_http: set[object] = set()
        self.clients: set[Client] = {sender.shared}
        sender.before_send = self._note_http
        ledger.self_reported = True
        environment.events.request.add_listener(self._on_request)
        for kind in (TaskSet, DefaultTaskSet):
            kind.execute_task = self._watching(kind.execute_task)  # type: ignore[method-assign]

    def _watching(self, execute: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        def execute_task(tasks: TaskSet, task: object) -> None:
            client = self._sender.current_client()
            if client not in self.clients or isinstance(task, type):  # a nested TaskSet's own tasks are watched
                return execute(tasks, task)
            time.sleep(max(client.resume_at - self._ledger.now(), 0))
            if self._ledger.stopped:
                NEVER.wait()
            self._in_task.add(client)
            self._watch(client)
            try:
                return execute(tasks, task)
            finally:
                self._in_task.discard(client)
                self._timed_out.discard(client)
                self._unwatch(client)

        return execute_task

    def _note_http(self, client: Client) -> None:
        """Such a user may also use Locust's HTTP clients, whose requests are in the ledger already."""
        self._on_http.add(gevent.getcurrent())
        self._unwatch(client)

    def _on_request(self, response_time: object = None, exception: object = None, **_: object) -> None:
        client, greenlet, ledger = self._sender.current_client(), gevent.getcurrent(), self._ledger
        if greenlet in self._on_http:
            self._on_http.remove(greenlet)
        elif client in self._timed_out:
            self._timed_out.remove(client)
        elif client in self.clients:
            self._record(client, response_time, exception)
        self._unwatch(client)
        if client in self.clients and ledger.stopped and greenlet in self._sender.clients:
            NEVER.wait()
        if client in self._in_task:
            self._watch(client)

    def _record(self, client: Client, milliseconds: object, exception: object) -> None:
        seconds = milliseconds / 1000 if isinstance(milliseconds, int | float) and 0 < milliseconds < math.inf else 0.0
        limit_s = self._plan.max_latency_s or math.inf
        end = RequestEnd(id=0, idempotent=False)
        end.error = "reported" if exception else "slow" if seconds > limit_s else None
        if end.error:
            client.resume_at = self._ledger.now() + PAUSE_AFTER_ERROR_S
        # An exception's text may hold a secret.
        detail = f"a reported {type(exception).__name__}" if isinstance(exception, BaseException) else ""
        self._ledger.record_past(end, seconds=seconds, client=client, detail=detail)

    def _watch(self, client: Client) -> None:
        self._unwatch(client)
        if not self._ledger.stopped:
            self._silences[client] = _Silence(self._ledger.hold(client), partial(self._expire, client))

    def _unwatch(self, client: Client) -> None:
        if silence := self._silences.pop(client, None):
            self._ledger.release(silence.entry)

    def _expire(self, client: Client) -> None:
        seconds = self._ledger.now() - self._silences[client].entry.started
        self._ledger.close(self._silences.pop(client).entry, lost=False)
        self._timed_out.add(client)
        self._ledger.record_past(RequestEnd(id=0, error="timeout", idempotent=False), seconds=seconds)

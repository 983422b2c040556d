"""Sending the requests of a locustfile's clients through the ledger, and taking the file's word on each answer."""

# mypy: allow-untyped-calls

import io
import time
from collections.abc import Callable, Iterable
from http.client import HTTPMessage
from types import SimpleNamespace
from typing import Any

import gevent  # type: ignore[import-untyped]
import requests
import urllib3
from locust.clients import HttpSession
from locust.contrib.fasthttp import FastRequest, FastResponse, LocustUserAgent
from locust.env import Environment
from locust.exception import CatchResponseError
from requests.adapters import HTTPAdapter

from spot_chaos.history.events import RequestEnd
from spot_chaos.load.generator.client import Client, Outcome
from spot_chaos.load.generator.ledger import Ledger, OpenRequest
from spot_chaos.load.generator.locustfile import describe
from spot_chaos.load.generator.transports.base import ConnectionPool
from spot_chaos.load.generator.transports.http1 import Http1
from spot_chaos.load.generator.wire import Request, Response
from spot_chaos.load.messages import LoadPlan

UNCLAIMED_S = 10.0


class LocustfileRequests:
    """Sends a locustfile's HTTP requests through the ledger. A whole answer's outcome waits for the file's verdict."""

    def __init__(self, environment: Environment, plan: LoadPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self._http1 = Http1(plan, ledger)
        self.shared = Client(plan, ledger, fresh=False)
        self._held: dict[int, tuple[Client, Outcome, object, Response]] = {}
        self.clients: dict[object, Client] = {}
        self.before_send: Callable[[Client], None] = lambda _: None
        _divert_fast_http(self)
        _divert_requests(self)
        environment.events.request.add_listener(self._on_request)
        environment.events.user_error.add_listener(self._on_user_error)
        gevent.spawn(self._conclude_unclaimed)

    def send(self, method: str, path: str, headers: Iterable[tuple[str, Any]], body: object) -> Response:
        client, plan = self.current_client(), self._plan
        self.before_send(client)
        if (pause_s := client.resume_at - self._ledger.now()) > 0:
            time.sleep(pause_s)
        named = [(name, value.decode("latin-1") if isinstance(value, bytes) else value) for name, value in headers]
        request = Request.build(
            plan.target, method, path, [*named, *plan.headers.items()], _as_bytes(body), fresh=client.pool.fresh
        )
        answers = []

        def attempt(entry: OpenRequest, end: RequestEnd, pool: ConnectionPool[Any]) -> str:
            answers.append(Response(method, keep_body=True))
            return self._http1.exchange(entry, end, pool, request, answers[-1])

        outcome = client.send(attempt, for_locustfile=True)
        answer = answers[-1]
        if not answer.is_whole:
            client.conclude(outcome, accepted=True)
            raise ConnectionError(outcome.end.error or "the load has ended this stream")
        self._held[id(answer)] = client, outcome, gevent.getcurrent(), answer  # which keeps its id taken
        return answer

    def current_client(self) -> Client:
        greenlet = gevent.getcurrent()
        while greenlet is not None and greenlet not in self.clients:
            spawner = getattr(greenlet, "spawning_greenlet", None)
            greenlet = spawner and spawner()
        return self.clients.get(greenlet, self.shared)

    def _on_request(self, response: object = None, exception: object = None, **_: object) -> None:
        answer = getattr(response, "_response", None) or getattr(getattr(response, "raw", None), "answer", None)
        if held := self._held.pop(id(answer), None):
            client, outcome = held[:2]
            status, rejected = outcome.end.status, isinstance(exception, CatchResponseError)
            accepted = not rejected and (self._plan.expects(status) if self._plan.expect_status else not exception)
            client.conclude(outcome, accepted=accepted, detail=f"failure() on status {status}" if rejected else "")

    def _on_user_error(self, exception: BaseException, **_: object) -> None:
        """Locust reports no request for a with-block that raises, as a failed assert does."""
        description, greenlet = describe(exception, self._plan), gevent.getcurrent()
        keys = [key for key, held in self._held.items() if held[2] is greenlet]
        for client, outcome, _greenlet, _answer in map(self._held.pop, keys):
            client.conclude(outcome, accepted=False, detail=description)
        if not keys and self.current_client().resume_at < self._ledger.now():  # or else it follows from a lost request
            self._ledger.note_error(description, self._ledger.now())

    def _conclude_unclaimed(self) -> None:
        """Nor does it report one that has catch_response and no with-block, or whose block is left by a jump."""
        while True:
            time.sleep(1)
            for key, (client, outcome, *_) in list(self._held.items()):
                if self._ledger.now() - outcome.end.t > UNCLAIMED_S:
                    del self._held[key]
                    client.conclude(outcome, accepted=self._plan.expects(outcome.end.status))


def _as_bytes(body: Any) -> bytes:
    if isinstance(body, str):
        return body.encode()
    if body is None or isinstance(body, bytes | bytearray | memoryview):
        return bytes(body or b"")
    return b"".join(map(_as_bytes, [body.read()] if hasattr(body, "read") else body))


def _divert_fast_http(sender: LocustfileRequests) -> None:
    def urlopen(_: LocustUserAgent, request: FastRequest) -> FastResponse:
        path = request.url_split.request_uri or "/"
        answer: Any = sender.send(request.method, path, request.headers.items(), request.payload)
        return FastResponse(answer, request=request, sent_request="")

    LocustUserAgent._urlopen = urlopen  # type: ignore[method-assign]
    LocustUserAgent.redirect_response_codes = frozenset()


def _divert_requests(sender: LocustfileRequests) -> None:
    class Adapter(HTTPAdapter):
        def send(self, request: Any, *_: Any, **__: Any) -> requests.Response:
            try:
                answer = sender.send(request.method, request.path_url, request.headers.items(), request.body)
            except ConnectionError as error:
                raise requests.ConnectionError(error, request=request) from error
            return self.build_response(request, _Buffered(answer))

    adapter = Adapter()
    HttpSession.get_adapter = lambda *_, **__: adapter  # type: ignore[method-assign]
    HttpSession.get_redirect_target = lambda *_: None  # type: ignore[method-assign]


class _Buffered(urllib3.HTTPResponse):
    """A whole answer, in the form that `requests` expects from urllib3."""

    def __init__(self, answer: Response) -> None:
        self.answer = answer
        message = HTTPMessage()  # requests reads cookies from this
        for name, value in answer.items():
            message[name] = value
        original: Any = SimpleNamespace(msg=message, isclosed=lambda: True, close=lambda: None)
        super().__init__(
            io.BytesIO(answer.read()),
            urllib3.HTTPHeaderDict(message.items()),
            answer.status,
            reason=answer.status_message,
            preload_content=False,
            decode_content=False,
            original_response=original,
            request_method=answer.method,
        )

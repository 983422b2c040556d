"""The reading side's connection to one metadata endpoint."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import httpx

from spot_chaos._util.errors import BadInput, Inconclusive

TIMEOUT_S = 2.0
LARGEST_ANSWER = 1 << 20
INSTANCE_ID = "/latest/meta-data/instance-id"


class Unreadable(Inconclusive):
    """The endpoint did not say whether there is a notice."""


class Reply(NamedTuple):
    """A response that a reader got. `request` is the method and the path, for messages."""

    request: str
    status: int
    text: str

    def parsed[Parsed](self, parse: Callable[[str], Parsed]) -> Parsed:
        """The body of a 200. The errors never quote it, as it may be a token."""
        if self.status != 200:
            raise Unreadable(f"{self.request} answered {self.status}")
        try:
            return parse(self.text)
        except ValueError, LookupError, RecursionError:
            raise Unreadable(f"{self.request} gave an answer that is not in this cloud's format") from None


class Session:
    """An HTTP client for one metadata endpoint. `memory` holds what is kept between reads, such as a token."""

    def __init__(self, endpoint: str) -> None:
        self.memory: dict[str, str] = {}
        # Only plain HTTP is spoken, and verify=False saves loading the certificates.
        self._client = httpx.Client(base_url=_base_url(endpoint), trust_env=False, verify=False, timeout=TIMEOUT_S)

    def ask(self, path: str, headers: Mapping[str, str] | None = None, method: str = "GET") -> Reply:
        request = f"{method} {path}"
        deadline = time.monotonic() + TIMEOUT_S
        body = bytearray()
        try:
            with self._client.stream(method, path, headers=headers) as response:
                for chunk in response.iter_bytes():
                    if len(body) + len(chunk) > LARGEST_ANSWER or (body and time.monotonic() > deadline):
                        raise Unreadable(f"{request} gave an answer that does not end")
                    body += chunk
        except httpx.HTTPError as error:
            raise Unreadable(f"{request} failed: {type(error).__name__}: {error}") from None
        return Reply(request, response.status_code, body.decode(errors="replace").strip())

    def close(self) -> None:
        self._client.close()


def absent_until_noticed(
    get: Callable[[str], Reply], path: str, parse: Callable[[str], object], own_path: str, prefix: str = ""
) -> bool:
    """Read a path that is missing until the notice.

    Any server can answer 404, so this one must also answer `own_path` as no other cloud does, starting with `prefix`.
    """
    reply = get(path)
    if reply.status != 404:
        return bool(reply.parsed(parse))
    if not get(own_path).parsed(str).startswith(prefix):
        raise Unreadable(f"{reply.request} answered 404, and {own_path} is not as this cloud gives it")
    return False


def _base_url(endpoint: str) -> httpx.URL:
    refusal = BadInput("the endpoint must be http://HOST or http://HOST:PORT, with no path, query or password")
    try:
        url = httpx.URL(endpoint)
        url.raw_host.decode().encode("idna")
    except httpx.InvalidURL, UnicodeError:
        raise refusal from None
    if url.scheme != "http" or not url.raw_host or url.raw_path != b"/" or url.userinfo:
        raise refusal
    if url.port is not None and not 0 < url.port < 65536:
        raise refusal
    return url

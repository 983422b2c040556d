"""The secrets in a scenario's own options: the query, the headers and Helm's values."""

import base64
import contextlib
import re
from collections.abc import Iterator
from urllib.parse import unquote, unquote_plus

from spot_chaos._util.secret_names import is_surely_ordinary
from spot_chaos._util.secrets import SHORTEST_SECRET, secrets_in_setting
from spot_chaos._util.text import REDACTED

# An item whose only equals signs are at its end may be a bare token in base64.
_QUERY_ITEM = re.compile(r"(?=[^&])(?:(?P<name>[^&=]*+)=(?==*+[^&]))?(?P<value>[^&]*+)")
# Helm parts its settings at commas, but not at escaped ones or those in a {list}.
_HELM_ITEM = re.compile(r"(?=[^,])(?:(?P<name>[^,=]*+)=)?(?P<value>\{[^}]*+\}|(?:\\.|[^,])*+)", re.S)


def secrets_in_path(path: str) -> Iterator[str]:
    """Each value of the query that is not plainly ordinary, as it is sent and as a server decodes it."""
    for item in _QUERY_ITEM.finditer(path.partition("?")[2]):
        if not _is_ordinary(item):
            value = item["value"]
            yield from (value, unquote(value), unquote_plus(value))
            yield from secrets_in_setting("", unquote(value))
            if len(value) < SHORTEST_SECRET:
                yield item[0]


def secrets_in_header(name: str, value: str) -> Iterator[str]:
    """The value, also without a scheme such as `Bearer`; each cookie; and the password of `Basic`."""
    scheme, _, credentials = value.rpartition(" ")
    yield from (value, credentials)
    if name.lower() == "cookie":
        cookies = (cookie.strip().partition("=") for cookie in value.split(";"))
        yield from (text for key, _, text in cookies if not is_surely_ordinary(key, text))
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            yield base64.b64decode(credentials).decode().partition(":")[2]


def secrets_in_helm_values(settings: str) -> Iterator[str]:
    for item in _HELM_ITEM.finditer(settings):
        value = item["value"]
        for one in value[1:-1].split(",") if value.startswith("{") else [value]:
            yield from secrets_in_setting(item["name"] or "", re.sub(r"\\(.)", r"\1", one))


def path_without_secrets(path: str) -> str:
    route, mark, query = path.partition("?")
    return route + mark + _QUERY_ITEM.sub(_shown, query)


def helm_values_without_secrets(settings: str) -> str:
    """Stricter than for logs: only the chart knows that `env[0].value` is a password."""
    return _HELM_ITEM.sub(_shown, settings)


def _is_ordinary(item: re.Match[str]) -> bool:
    return is_surely_ordinary(unquote_plus(item["name"] or ""), item["value"])


def _shown(item: re.Match[str]) -> str:
    return item[0] if _is_ordinary(item) else item[0].removesuffix(item["value"]) + REDACTED

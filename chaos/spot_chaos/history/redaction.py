"""Keeping secrets out of text that a service or Kubernetes wrote."""

import json
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, quote_plus

import msgspec

from spot_chaos._util.secrets import SHORTEST_SECRET
from spot_chaos._util.text import REDACTED, without_colours

Span = tuple[int, int]

_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"|[\w.+-]++')
_OTHER_MASK = "***"  # for a line in which the judge would find something in the usual one


class Redactor:
    """Replaces known secrets in lines of text, and leaves what the judge reads in them as it was."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._spared: list[re.Pattern[str]] = []

    def hide(self, values: Iterable[str]) -> None:
        lines = (line.strip() for value in values for line in without_colours(value).splitlines())
        for line in (line for line in lines if len(line) >= SHORTEST_SECRET):
            self._secrets |= _spellings(line)
        if self._secrets:
            self._pattern = re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True))))

    def spare(self, regexes: Iterable[str]) -> None:
        """Text that the judge looks for: a password that happens to be `shutdown` must not change a verdict."""
        self._spared = [re.compile(regex) for regex in regexes]

    def redact(self, text: str) -> str:
        """A line that held a secret loses its colours, which may have stood in the middle of the secret."""
        plain = without_colours(text)
        if not (spans := self._find(plain)):
            return text
        meaning = self._meaning(plain)
        for mask in (REDACTED, _OTHER_MASK):
            if self._meaning(redacted := _masked(plain, spans, mask)) == meaning:
                return redacted
        read = [found.span() for pattern in self._spared if (found := pattern.search(plain))]
        hidden = [span for span in spans if not any(_overlap(span, other) for other in read)]
        for span in sorted(set(spans) - set(hidden)):
            if self._meaning(_masked(plain, [*hidden, span], REDACTED)) == meaning:
                hidden.append(span)
        return _masked(plain, hidden, REDACTED)

    def _find(self, text: str) -> list[Span]:
        """Secrets that overlap count as one."""
        spans: list[Span] = []
        position = 0
        while self._pattern and (found := self._pattern.search(text, position)):
            start, end = found.span()
            position = start + 1
            if spans and start < spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return spans

    def _meaning(self, text: str) -> list[object]:
        """Which patterns match, and what a lone group captures: a job's id, or the length of a pause."""
        return [
            (found := pattern.search(text)) and (found.groups() if pattern.groups == 1 else True)
            for pattern in self._spared
        ]


def _spellings(secret: str) -> set[str]:
    """As it is, in JSON, and in a URL."""
    in_json = json.dumps(secret, ensure_ascii=False)[1:-1]
    as_go_writes_json = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", in_json)
    in_urls = {encode(secret, safe="", errors="replace") for encode in (quote, quote_plus)}
    return {secret, in_json, json.dumps(secret)[1:-1], as_go_writes_json, *in_urls}


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _masked(text: str, spans: Sequence[Span], mask: str) -> str:
    """A JSON line stays one, since a marker may be looked for in one of its fields."""
    masked = _replaced(text, spans, mask)
    if not _is_json_object(text) or _is_json_object(masked):
        return masked

    def masked_token(token: re.Match[str]) -> str:
        start, end = token.span(0 if token[1] is None else 1)
        inside = [(max(a, start) - start, min(b, end) - start) for a, b in spans if _overlap((a, b), (start, end))]
        if not inside:
            return token[0]
        string = f'"{_replaced(token[1] or "", inside, mask)}"'
        return string if _is_json_object(f"{{{string}:0}}") else f'"{mask}"'

    return _JSON_TOKEN.sub(masked_token, text)


def _replaced(text: str, spans: Sequence[Span], mask: str) -> str:
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(text)]
    return mask.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_json_object(text: str) -> bool:
    if not text.lstrip().startswith("{"):
        return False
    try:
        msgspec.json.decode(text)
    except ValueError, msgspec.DecodeError, RecursionError:
        return False
    return True

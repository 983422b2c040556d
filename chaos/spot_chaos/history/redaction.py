"""Keeping secrets out of text that a service or Kubernetes wrote."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from spot_chaos._util.text import REDACTED

SHORTEST_SECRET = 4


class Redactor:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._spared: list[re.Pattern[str]] = []

    def hide(self, values: Iterable[str]) -> None:
        lines = (line.strip() for value in values for line in value.splitlines())
        for line in (line for line in lines if len(line) >= SHORTEST_SECRET):
            self._secrets |= {line, json.dumps(line)[1:-1], quote(line, safe="", errors="replace")}
        if self._secrets:
            self._pattern = re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True))))

    def spare(self, regexes: Iterable[str]) -> None:
        """Text that the judge looks for: a password that happens to be `shutdown` must not change a verdict."""
        self._spared = [re.compile(regex) for regex in regexes]

    def redact(self, text: str) -> str:
        if not (self._pattern and self._pattern.search(text)):
            return text
        spans = [
            found.span()
            for pattern in self._spared
            for found in pattern.finditer(text)
            if not pattern.search(self._pattern.sub(REDACTED, text))
        ]
        return self._pattern.sub(
            lambda secret: secret[0] if any(a < secret.end() and secret.start() < b for a, b in spans) else REDACTED,
            text,
        )

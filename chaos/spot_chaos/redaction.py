"""Keeping secrets out of text that a service or Kubernetes wrote."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
SHORTEST_SECRET = 4


class Redactor:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def hide(self, values: Iterable[str]) -> None:
        lines = (line.strip() for value in values for line in value.splitlines())
        self._secrets.update(line for line in lines if len(line) >= SHORTEST_SECRET)
        if self._secrets:
            self._pattern = re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True))))

    def redact(self, text: str) -> str:
        return self._pattern.sub(REDACTED, text) if self._pattern else text

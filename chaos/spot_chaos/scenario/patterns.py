"""Patterns for log lines: markers and failure lines."""

import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_SHORT_FORM = re.compile(
    r"(?:@(?P<container>[a-z0-9-]+):)?(?:re:(?P<regex>.*)|json:(?P<field>[^=]+)=)?(?P<text>.*)", re.S
)


class LinePattern(BaseModel):
    """Text in a line or in a field of a JSON line, or a regular expression. With no container, it is the main one's.

    As a string: `TEXT`, `re:REGEX` or `json:FIELD=TEXT`, each after an optional `@CONTAINER:`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    text: str | None = Field(None, min_length=1)
    regex: str | None = Field(None, min_length=1)
    field: str | None = None
    container: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: Any) -> Any:
        if isinstance(value, re.Pattern):
            return {"regex": value.pattern}
        if isinstance(value, str) and (parts := _SHORT_FORM.fullmatch(value)):
            return {key: part for key, part in parts.groupdict().items() if part}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.text is None) == (self.regex is None):
            raise ValueError("give either text or regex, and not an empty one")
        if compile_regex(self._source).search(""):
            raise ValueError(f"{self.regex!r} matches every line")
        return self

    @property
    def _source(self) -> str:
        return self.regex or re.escape(self.text or "")


def compile_regex(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except re.error as error:
        raise ValueError(f"{source!r} is not a regular expression: {error}") from None

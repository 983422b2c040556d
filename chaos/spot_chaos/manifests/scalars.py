"""Unquoted YAML scalars, typed as Kubernetes types them (go-yaml v2, then JSON), which is not as PyYAML does."""

import math
import re

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in [(True, "y yes true on"), (False, "n no false off"), (None, "~ null")]
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LONGEST_INTEGER = 70


def typed(text: str) -> Scalar:
    """Raises ValueError for a number that JSON cannot hold."""
    if not text or text in _WORDS:
        return _WORDS.get(text)
    if text[0] not in "+-.0123456789":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError("Kubernetes takes no infinity or NaN: put the value in quotes")
    digits = text.replace("_", "")
    if len(digits) < _LONGEST_INTEGER and (_OCTAL.fullmatch(digits) or _INTEGER.fullmatch(digits)):
        integer = int(digits, 8 if _OCTAL.fullmatch(digits) else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_key(value: Scalar) -> str:
    if value is None:
        raise ValueError("a key is empty or null")
    return str(value).lower() if isinstance(value, bool) else str(value)

"""Durations: seconds, or numbers with units, such as `2m` and `1m30s`."""

import re

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_GO_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, **_UNITS}
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_PART = re.compile(rf"({_NUMBER}) *(ms|s|m|h) *")
LONGEST_S = 24 * 3600


def parse_duration(value: object) -> float:
    text = str(value).strip().lower()
    if isinstance(value, float):
        seconds = value
    elif len(text) < 64 and re.fullmatch(_NUMBER, text):
        seconds = float(text)
    elif len(text) < 64 and re.fullmatch(f"(?:{_PART.pattern})+", text):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    else:
        raise ValueError(f"{text[:64]!r} is not a duration: give seconds, or a unit as in 500ms, 30s or 2m")
    if not 0 <= seconds <= LONGEST_S:
        raise ValueError(f"a duration must be between 0 and 24h, not {text}")
    return seconds


def parse_go_duration(text: str) -> float:
    """As Go's time.ParseDuration reads one that is not negative: each number needs its unit."""
    part = rf"({_NUMBER})({'|'.join(_GO_UNITS)})"
    if len(text) > 64 or not re.fullmatch(rf"\+?(?:{part})+", text):
        raise ValueError(f"{text[:64]!r} is not a duration")
    return sum(float(number) * _GO_UNITS[unit] for number, unit in re.findall(part, text))

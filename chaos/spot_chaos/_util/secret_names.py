"""Telling a secret setting from an ordinary one, by its name and the shape of its value."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# These make a secret anywhere in a name, and at the end of a word, as in PGPASSWORD.
_SECRET_WORD = re.compile(
    r"[a-z]*(?:password|passwd|passphrase|secret|token|credential|(?:api|access|secret|private)key)|"
    r"passwords|secrets|credentials|requirepass|masterauth|(?:store|key|db)pass"
)
_SECRET_LAST_WORD = re.compile(r"pass|pwd|pw|passcode|pin|auth|authorization|bearer|jwt|cookie|salt|sig|signature")
_KIND_OF_KEY = re.compile(r"api|access|account|app|auth|client|encryption|hmac|jwt|licen[cs]e|master|private|signing")
# After a secret word, these make the setting one about the secret.
_ABOUT = re.compile(
    r"file|filename|path|dir|location|name|ref|url|uri|endpoint|host|port|addr|address|header|type|mode|method|"
    r"provider|source|issuer|audience|scope|algorithm|encoder|policy|ttl|timeout|lifetime|expiry|expires|expiration|"
    r"validity|interval|duration|age|seconds|minutes|hours|days|ms|length|size|limit|count|enabled?|required|stdin"
)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|enabled|disabled|required|optional", re.I)
_PATH = re.compile(r"(?:file:/{0,2}|\.{1,2}|~)?(?:/[a-z0-9._-]++){2,}+")
_URL = re.compile(r"https?://")
_QUANTITY = re.compile(r"-?\d{1,7}(?:\.\d{1,7}){0,2}(?:ms|[smhd%]|[kKMG]i?B?)?")
_PLAIN_LAST_WORD = re.compile(r"format|sort|order|lang|locale|mode|type|fields|view|level|tag|repository|image|policy")


def is_secret(name: str, value: str) -> bool:
    """Whether the setting is a password, a token or a key."""
    words = _words(name)
    if not words or not value or _SWITCH.fullmatch(value) or _PATH.fullmatch(value):
        return False
    if name in ("PWD", "OLDPWD") and value.startswith("/"):
        return False
    if {"existing", "public"} & set(words):
        return False
    for index in reversed(range(len(words))):
        if _SECRET_WORD.fullmatch(words[index]):
            return not any(map(_ABOUT.fullmatch, words[index + 1 :]))
    if _URL.match(value):
        return "webhook" in words
    if words[-1] == "key":
        return any(map(_KIND_OF_KEY.fullmatch, words)) or (len(value) >= 8 and any(map(str.isdigit, value)))
    return bool(_SECRET_LAST_WORD.fullmatch(words[-1]))


def is_surely_ordinary(name: str, value: str) -> bool:
    """The stricter test, for places where a secret may go by any name: a number, a switch, or the like of `format`."""
    if is_secret(name, value):
        return False
    if not value or _SWITCH.fullmatch(value) or _QUANTITY.fullmatch(value):
        return True
    return any(map(_PLAIN_LAST_WORD.fullmatch, _words(name)[-1:])) and not re.search("[@=]", value)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.removeprefix("-D"))]

"""Just enough of the shell's grammar to read a hook or an entry point. Nothing is ever run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from spot_chaos.history.facts import SHELLS

LONGEST_VALUE = 1024

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_TOKEN = re.compile(
    rf"""(?:[ \t]|\\\n|\#[^\n]*+)*+
    (?: (?P<redirect>(?:[0-9]?>>|[0-9]?>&|&>>?|[0-9]?>|<(?![<(])))
      | (?P<operator>&&|\|\||[;&|\n]|\Z)
      | (?P<word>(?:{_QUOTED}|{_SUBSTITUTION}|[^ \t\n;&|<>()'"`\\])++) )""",
    re.X | re.S,
)
_PIECE = re.compile(
    r"""\\(?P<escaped>.)|\$(?P<bare>[A-Za-z_]\w*+)|\$\{(?P<braced>[A-Za-z_]\w*+)(?::?-[^}$]*+)?\}|.""", re.S
)
_KEYWORDS = ("if", "while", "until", "for", "case", "function", "select", "{", "!", "[[")


class Command(NamedTuple):
    """A simple command. No words stand for the rest of a script that cannot be followed, such as a loop."""

    words: list[str]  # as written, with their quotes
    before: str
    after: str  # the operators on either side


def program(word: str) -> str:
    return PurePosixPath(word).name


def script_of(argv: Sequence[str]) -> str | None:
    """The script of `sh -c SCRIPT`, in any of its usual spellings."""
    if not argv or program(argv[0]) not in SHELLS:
        return None
    has_script, words = False, iter(argv[1:])
    for word in words:
        if not word.startswith(("-", "+")):
            return word if has_script else None
        if not word.startswith("--"):
            has_script |= "c" in word
            if word.endswith("o"):
                next(words, None)
    return None


def keeps_its_shell(argv: Sequence[str]) -> bool:
    """Whether a shell may stay as PID 1 and pass no signal on. Most shells replace themselves with a lone command."""
    script = script_of(argv)
    if script is None or re.search(r"\b(?:exec|trap)\s", script):
        return False
    return len(list(islice(commands(script), 2))) > 1


def commands(script: str) -> Iterator[Command]:
    words: list[str] = []
    before, position, redirected = ";", 0, False
    while (token := _TOKEN.match(script, position)) and (words or token["word"] not in _KEYWORDS):
        position = token.end()
        if token["operator"] is None:
            if token["word"] and not redirected:
                words.append(token["word"])
            redirected = not token["word"]
            continue
        if words:
            after = token["operator"].strip() or ";"
            yield Command(words, before, after)
            words, before = [], after
        if position == len(script):
            return
    yield Command([], before, ";")


def expanded(word: str, variables: Mapping[str, str]) -> str | None:
    """The word without its quotes and with its variables filled in, or None if only running it would tell."""
    parts, quote, size = [], "", 0
    for piece in _PIECE.finditer(word):
        text = piece[0]
        if quote == "'" and text == "\\'":
            text, quote = "\\", ""
        elif text in ("'", '"') and quote in ("", text):
            text, quote = "", "" if quote else text
        elif quote == "'":
            pass
        elif piece["escaped"]:
            text = piece["escaped"].strip("\n")
        elif name := piece["bare"] or piece["braced"]:
            # Unset here is not unset in the container: the image may set it.
            text = variables.get(name, "")
            size += len(text)
            if not text or size > LONGEST_VALUE:
                return None
        elif text in "$`":
            return None
        parts.append(text)
    return "".join(parts)

"""Finding the passwords in commands, settings and the text of configuration files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from urllib.parse import unquote

from spot_chaos._util.secret_names import is_secret

SHORTEST_SECRET = 4  # hiding anything shorter would garble ordinary text

_QUOTED = r""" "(?:[^"\\\n]|\\.){0,4096}+" | '[^'\n]{0,4096}+' """
_SHELL_WORD = re.compile(rf"""(?: {_QUOTED} | \$\([\w.-]++\) | \\. | [^\s;&|<>()'"\\] )++""", re.X)
_SHELL_QUOTING = re.compile(rf"{_QUOTED} | \\.", re.X)
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:=>?|:(?!//))[ \t]*+""")
_HOST_AND_PORT = re.compile(r"[\w.-]++:\d{1,5}\b")
_VALUE = re.compile(rf"""{_QUOTED} | \$\{{[^}}\s]{{1,4096}}+\}} | [^\s;&,'"}}]{{1,4096}}+""", re.X)
_WHOLE_WORD = re.compile(r"(-[\w.-]++|[\w.-]++(?==\S*+\Z))=(.+)", re.S)
_WHOLE_LINE = re.compile(r"^[ \t]*+([\w.-]++)[ \t]*+(?:=|:[ \t])[ \t]*+([^\r\n]++)", re.M)
_REFERENCE = re.compile(r"\$(?:([A-Z_][A-Z0-9_]*+)|\(([\w.-]++)\)|\{([\w.-]++)(?::-?([^}]*+))?\})")
_IN_ADDRESS = re.compile(
    r"""://[^\s:/@]{0,256}+:(?!\d{1,5}[/?,])([^\s"']{1,256}?)@(?![^\s/?,"']{0,256}@)  # scheme://user:password@
      | ://([\w-]{20,256}+)@                                  # a token in place of the user
      | \w:([^\s:]{1,256}?)@(?:tcp|unix)\(                    # Go's MySQL driver
      | jdbc:oracle:\w++:\w++/([^\s@]{1,256}+)@""",
    re.X,
)
# An unescaped password may hold both @ and /, and then it runs to the URL's last @.
_TO_LAST_AT = re.compile(r"""://[^\s:/@]{0,256}+:(?!\d{1,5}[/?,])((?:(?!://)[^\s"']){1,256})@""")
_IN_IDIOM = re.compile(
    r"""\b(?:Bearer|Basic)[ ]([\w.~+/=-]{16,}+)
      | ^[ \t]*+(?:requirepass|masterauth)[ \t]++"?([^\s"]++)
      | <[\w.-]{0,40}[pP]assword>([^<\n]++)</""",
    re.X | re.M,
)
# Flags whose names do not tell, by program. Each is matched against a word and the next, with a NUL between them.
_PASSWORD_FLAGS = {
    "curl": re.compile(r"(?:-u|--user)\0[^:]*:(.+)"),
    "redis-cli": re.compile(r"-a\0(.+)"),
    "valkey-cli": re.compile(r"-a\0(.+)"),
    **dict.fromkeys(("mongo", "mongosh"), re.compile(r"-p\0(.+)")),
    **dict.fromkeys(("mysql", "mysqladmin", "mysqldump", "mariadb", "mariadb-admin"), re.compile(r"-p([^\0]+)\0.*")),
}
_DEEPEST_SCRIPT = 4


def secrets_in_command(words: Sequence[str], environment: Mapping[str, str]) -> set[str]:
    """The passwords in a command's arguments and in its environment, also inside scripts and lists of options."""
    found = set(_in_words(words, _DEEPEST_SCRIPT))
    for name, value in environment.items():
        found.update(_in_setting(name, value))
    return _resolved(found, environment)


def secrets_in_setting(name: str, value: str) -> set[str]:
    """The value if its name calls for that, and the passwords inside it: it may be a URL, a script or a whole file."""
    return _resolved(set(_in_setting(name, value)), {})


def _in_setting(name: str, value: str) -> Iterator[str]:
    if is_secret(name, value):
        yield value
    yield from _in_script(value, _DEEPEST_SCRIPT)
    if "\n" in value:  # in a .properties or YAML file, a value runs to the end of its line
        yield from (_unquoted(rest) for key, rest in _WHOLE_LINE.findall(value) if is_secret(key, _unquoted(rest)))


def _in_words(words: Sequence[str], depth: int) -> Iterator[str]:
    flags = [_PASSWORD_FLAGS[name] for name in {word.rpartition("/")[2] for word in words} & _PASSWORD_FLAGS.keys()]
    for word, following in pairwise([*words, ""]):
        if (pair := _WHOLE_WORD.fullmatch(word)) and is_secret(pair[1], pair[2]):
            yield pair[2]
        elif re.fullmatch(r"-[\w.-]+", word) and not following.startswith("-") and is_secret(word, following):
            yield following
        yield from (found[1] for flag in flags if (found := flag.fullmatch(f"{word}\0{following}")))
        yield from _in_script(word, depth - 1) if depth and re.search(r"\s", word) else _in_text(word)


def _in_script(script: str, depth: int) -> Iterator[str]:
    yield from _in_text(script)
    for line in script.replace("\\\n", " ").splitlines():
        words = [_SHELL_QUOTING.sub(_without_quoting, word) for word in _SHELL_WORD.findall(line)]
        yield from _in_words(words, depth)


def _in_text(text: str) -> Iterator[str]:
    for assignment in _ASSIGNMENT.finditer(text):
        if _HOST_AND_PORT.match(text, assignment.start()):
            continue
        value = _unquoted(written[0]) if (written := _VALUE.match(text, assignment.end())) else ""
        if is_secret(assignment[1], value) and value not in ("Bearer", "Basic"):
            yield from (value, unquote(value))
    for pattern in (_IN_ADDRESS, _TO_LAST_AT, _IN_IDIOM):
        for found in pattern.finditer(text):
            password = next(filter(None, found.groups()))
            yield from (password, unquote(password))


def _resolved(values: set[str], environment: Mapping[str, str]) -> set[str]:
    """In `--password=$(DB)`, the secret is what the variable holds."""
    found: set[str] = set()
    for value in values:
        if reference := _REFERENCE.fullmatch(value):
            name = reference[1] or reference[2] or reference[3]
            found |= {environment.get(name, ""), reference[4] or ""}
        else:
            found.add(value)
    return found - {""}


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _without_quoting(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text[0] == '"':
        return re.sub(r"""\\(["\\$`])""", r"\1", text[1:-1])
    return text[1:-1] if text[0] == "'" else text[1:]

"""JSON, made fit for a YAML parser with every line where it was."""

import json
import re

_SPACE = re.compile(r"\s*")
_JSON_THAT_YAML_MISREADS = re.compile(
    r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
)


def pieces_of(text: str) -> list[tuple[int, str]]:
    """Each with the number of lines before it. YAML is one piece. JSON may be several values in a row."""
    pieces, done, lines_before = [], 0, 0
    while (start := _after_space(text, done)) < len(text):
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except ValueError, RecursionError:
            # Files that were joined with `cat` keep their byte-order marks.
            return [(0, text.replace("\n\ufeff", "\n"))]
        lines_before += text.count("\n", done, start)
        pieces.append((lines_before, _JSON_THAT_YAML_MISREADS.sub(_yaml_escape, text[start:end])))
        lines_before += text.count("\n", start, end)
        done = end
    return pieces


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _yaml_escape(match: re.Match[str]) -> str:
    character = json.loads(f'"{match[0]}"')
    return f"\\U{ord(character):08x}"

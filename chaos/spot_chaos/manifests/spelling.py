"""Which known name a misspelt one stands for."""

import re
from collections.abc import Iterable
from unicodedata import normalize
lazy from difflib import SequenceMatcher


def meant_by(written: str, names: Iterable[str], *, loosely: bool = False) -> str | None:
    """The name that differs only in case, punctuation and a slip of the hand; or, `loosely`, that is much like it."""
    plain = re.sub(r"[\W_]", "", normalize("NFKC", written[:100])).lower()
    likeness = {name: SequenceMatcher(None, plain, name.lower()).ratio() for name in names}
    name = max(likeness, key=likeness.__getitem__, default=None)
    if name is None:
        return None
    # Letters of either word with no partner: 1 for one left out, 2 for one replaced or for two swapped.
    unmatched = round((1 - likeness[name]) * (len(plain) + len(name)))
    return name if unmatched <= min(len(name) // 3, 2) or (loosely and likeness[name] >= 0.7) else None

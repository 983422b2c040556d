"""The values that must never reach a history or a report."""

import base64
import contextlib
from collections.abc import Sequence

from spot_chaos.manifests import schema
from spot_chaos.manifests.objects import Manifest


def secret_values(manifests: Sequence[Manifest]) -> set[str]:
    """Each value of each Secret, both decoded and in base64."""
    values: set[str] = set()
    for secret in (manifest.view(schema.Data) for manifest in manifests if manifest.is_a("Secret")):
        contents = [text.encode() for text in secret.string_data.values()]
        for encoded in secret.data.values():
            values.add(encoded)
            with contextlib.suppress(ValueError):
                contents.append(from_base64(encoded))
        for content in contents:
            values |= {content.decode(errors="replace"), base64.b64encode(content).decode()}
    return values - {""}


def from_base64(text: str) -> bytes:
    """As strict as the API server, which allows line breaks and nothing else. Raises ValueError."""
    return base64.b64decode(text.replace("\n", "").replace("\r", ""), validate=True)

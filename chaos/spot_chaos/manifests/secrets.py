"""The values that must never reach a history or a report."""

import base64
import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spot_chaos._util.secrets import secrets_in_command, secrets_in_setting
from spot_chaos.manifests import schema
from spot_chaos.manifests.objects import Manifest, dig


def secret_values(manifests: Sequence[Manifest]) -> set[str]:
    """Each value of each Secret, and the passwords in ConfigMaps and in containers' commands and environments."""
    values: set[str] = set()
    config_maps: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for manifest in manifests:
        if manifest.is_a("Secret"):
            values.update(_in_secret(manifest.view(schema.Data)))
        elif manifest.is_a("ConfigMap"):
            data = manifest.view(schema.Data).data
            config_maps[manifest.name] |= data
            values.update(*(secrets_in_setting(*entry) for entry in data.items()))
    for container in _containers([manifest.body for manifest in manifests]):
        values.update(_in_container(container, config_maps))
    return values - {""}


def _in_secret(secret: schema.Data) -> Iterator[str]:
    """Each value, both decoded and in base64, and the passwords inside one that is a URL or a file."""
    contents = [text.encode() for text in secret.string_data.values()]
    for encoded in secret.data.values():
        yield encoded
        with contextlib.suppress(ValueError):
            contents.append(from_base64(encoded))
    for content in contents:
        text = content.decode(errors="replace")
        yield from (text, base64.b64encode(content).decode(), *secrets_in_setting("", text))


def _containers(node: object) -> Iterator[dict[str, Any]]:
    """By their shape, so that those of a CronJob or of a custom resource are found too."""
    if isinstance(node, dict) and any(isinstance(node.get(key), list) for key in ("command", "args", "env")):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _containers(child)


def _in_container(container: dict[str, Any], config_maps: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    environment: dict[str, str] = {}
    for source in _listed(container, "envFrom"):
        entries = config_maps.get(_text(source, "configMapRef", "name"), {})
        environment |= {_text(source, "prefix") + key: value for key, value in entries.items()}
    for variable in _listed(container, "env"):
        reference = dig(variable, "valueFrom", "configMapKeyRef")
        referred = config_maps.get(_text(reference, "name"), {}).get(_text(reference, "key"), "")
        environment[_text(variable, "name")] = _text(variable, "value") or referred
    words = [*_listed(container, "command"), *_listed(container, "args")]
    # Kubernetes quotes the command of a hook or a probe that fails.
    hooks = [dig(container, "lifecycle", name) for name in ("postStart", "preStop")]
    for action in (*hooks, *(container.get(f"{name}Probe") for name in ("startup", "readiness", "liveness"))):
        words += ["--", *_listed(action, "exec", "command")]
        for header in _listed(action, "httpGet", "httpHeaders"):
            yield from secrets_in_setting(_text(header, "name"), _text(header, "value"))
        yield from secrets_in_setting("", _text(action, "httpGet", "path"))
    yield from secrets_in_command([str(word) for word in words], environment)


def _listed(node: object, *keys: str) -> list[Any]:
    return found if isinstance(found := dig(node, *keys), list) else []


def _text(node: object, *keys: str) -> str:
    return str(dig(node, *keys) or "")


def from_base64(text: str) -> bytes:
    """As strict as the API server, which allows line breaks and nothing else. Raises ValueError."""
    return base64.b64decode(text.replace("\n", "").replace("\r", ""), validate=True)

"""How the terms of two runs differ."""

import json
from typing import Any

import msgspec

from spot_chaos._util.text import REDACTED
from spot_chaos.judge.result import Result

# These say where the service came from, or what becomes of the verdict. They differ between any two checkouts.
_NOT_TERMS = {"name", "manifests", "values", "image", "report_only"}


def differences(before: Result, after: Result) -> list[str]:
    old, new = _terms(before), _terms(after)
    # Earlier releases stored no part of a query.
    if any(terms["path"].endswith(f"?{REDACTED}") for terms in (old, new)):
        old["path"], new["path"] = old["path"].partition("?")[0], new["path"].partition("?")[0]
    return [
        f"{name.replace('_', '-')} {_shown(old.get(name))} -> {_shown(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _terms(result: Result) -> dict[str, Any]:
    terms = {name: value for name, value in msgspec.to_builtins(result.scenario).items() if name not in _NOT_TERMS}
    if workload := result.workload:
        terms |= {"workload": f"{workload.kind}/{workload.name}", "container": workload.main.name}
    return terms


def _shown(value: object) -> str:
    if value is None:
        return "unset"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_shown(item)}' for key, item in value.items() if item is not None)}}}"
    return value if isinstance(value, str) else json.dumps(value)

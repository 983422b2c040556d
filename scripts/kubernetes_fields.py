"""Writes manifests/kubernetes_fields.json from the models of the installed `kubernetes` client.

Importing those models takes seconds, which `budget` cannot spend. Run this after raising the client's version.
"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import kubernetes
from kubernetes.client import api, models

TABLE = Path(__file__).resolve().parents[1] / "chaos/spot_chaos/manifests/kubernetes_fields.json"
SCALARS = {"str": "text", "bytes": "text", "datetime": "text", "int": "int", "bool": "bool"}
NOT_CHECKED = ("float", "object", "V1JSONSchemaProps")


def served_kinds() -> Iterator[tuple[str, str]]:
    """`API_VERSION KIND` and the model's name, for all that can be created."""
    for name in [name for name in dir(api) if re.search(r"V\d.*Api$", name)]:
        source = inspect.getsource(inspect.getmodule(getattr(api, name)))
        for call, path in re.findall(r"def _(create_\w+)_serialize\(.*?resource_path='(.*?)'", source, re.S):
            if version := re.fullmatch(r"/apis?/(.*?v\d\w*)(?:/namespaces/\{namespace\})?/\w+", path):
                model = re.search(rf"def {call}\(.*?body: (\w+)", source, re.S)[1]
                yield f"{version[1]} {re.sub(r'^\w*?V\d+(?:(?:alpha|beta)\d+)?', '', model)}", model


def shape_of(written: str, shapes: dict[str, Any]) -> str:
    """`[X` is a list of X, and `{X` a mapping to X. A field that is required ends in `!`."""
    if inner := re.fullmatch(r"List\[(.*)\]|Dict\[str, (.*)\]", written):
        return ("[" if inner[1] else "{") + shape_of(inner[1] or inner[2], shapes)
    if written in SCALARS or written in NOT_CHECKED:
        return SCALARS.get(written, "any")
    if written not in shapes:
        model, shapes[written] = getattr(models, written), {}
        required = {
            field.serialization_alias or name for name, field in model.model_fields.items() if field.is_required()
        }
        for name, inside in model.openapi_types.items():
            key = model.attribute_map[name]
            shapes[written][key] = "any" if key == "status" else shape_of(inside, shapes) + "!" * (key in required)
    return written


def main() -> None:
    shapes: dict[str, Any] = {}
    kinds = {kind: shape_of(model, shapes) for kind, model in served_kinds()}
    release = f"1.{kubernetes.__version__.partition('.')[0]}"
    parts = [
        ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in sorted(part.items()))
        for part in (kinds, shapes)
    ]
    TABLE.write_text(f'{{"release": "{release}",\n"kinds": {{\n{parts[0]}\n}},\n"shapes": {{\n{parts[1]}\n}}}}\n')


if __name__ == "__main__":
    main()

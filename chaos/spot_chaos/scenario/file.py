"""`spot-chaos.toml`: options at the top level are defaults, and each `[[drill]]` table overrides them."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT, read_text
from spot_chaos.scenario.model import Scenario, overridden

FILE_NAME = "spot-chaos.toml"
MOST_BYTES = 2**20
MOST_DRILLS = 1_000
DEEPEST_KEY = 20

_PATH_OPTIONS = ("manifests", "values", "locustfile", "proto")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# tomllib takes quadratic time over the parts of one dotted key.
_KEY_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{DEEPEST_KEY}}}", re.M)


def read_scenarios(path: Path, *, all_workloads: bool = False) -> list[Scenario]:
    """Raises BadInput with every problem at once.

    With `all`, where every drill names its workload, the top level is a last scenario, for the other workloads.
    """
    top = _read_toml(path) | ({"all": True} if all_workloads else {})
    tables = top.pop("drill", [])
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise BadInput(f"{path}: write each drill as a [[drill]] table, with two pairs of brackets")
    if len(tables) > MOST_DRILLS:
        raise BadInput(f"{path} holds more than the limit of {MOST_DRILLS:,} drills")

    scenarios = []
    drills_by_problem: dict[str, list[str]] = {}
    for_the_others = top.get("all") is True and "manifests" in top and all("workload" in table for table in tables)
    drills: list[dict[str, Any]] = [*tables, {}] if for_the_others or not tables else tables
    for number, table in enumerate(drills, 1):
        problems = list(_name_problems(tables, number)) if number <= len(tables) else []
        defaults, own = _options(top, path.parent, problems), _options(table, path.parent, problems)
        try:
            scenarios.append(Scenario.of({"name": _name_of_folder(path), **overridden(defaults, own)}))
        except BadInput as error:
            problems += str(error).splitlines()
        for problem in dict.fromkeys(problems):
            drills_by_problem.setdefault(problem, []).append(f"drill {table.get('name', number)!r}: ")
    if drills_by_problem:
        raise BadInput(
            "\n".join(
                f"{path}: {drill}{problem}"
                for problem, labels in drills_by_problem.items()
                for drill in (labels if len(labels) < len(drills) else [""])
            )
        )
    return scenarios


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MOST_BYTES)
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise BadInput(f"{path} is nested deeper than any option is") from None
    except ValueError as error:
        hint = "; write a path or a regular expression in 'single quotes'" if "Unescaped" in str(error) else ""
        raise BadInput(f"{path}: not valid TOML: {error}{hint}") from None


def _name_of_folder(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", path.resolve().parent.name).strip("._-")[:200] or "drill"


def _name_problems(tables: list[dict[str, Any]], number: int) -> Iterator[str]:
    """Names become folders, which on some systems ignore letter case."""
    name = tables[number - 1].get("name")
    if name is None:
        yield "each [[drill]] needs a name"
    elif any(str(table.get("name")).lower() == str(name).lower() for table in tables[: number - 1]):
        yield "another drill has this name"


def _options(table: dict[str, Any], folder: Path, problems: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in options:
            problems.append(f"{name} is given twice, with hyphens and with underscores")
        if name.lower() in ("drill", "drills"):
            problems.append(f"unknown option {key!r}: did you mean [[drill]]?")
        elif name in _PATH_OPTIONS:
            options[name] = _map_texts(value, lambda text: _relative_to(folder, text))
        elif name == "headers":
            options[name] = _map_texts(value, lambda text: _filled_in(text, problems))
        else:
            options[name] = value
    return options


def _map_texts(value: Any, change: Callable[[str], object]) -> Any:
    """Changes a text, or each text of a list or a table."""

    def changed(item: Any) -> Any:
        return change(item) if isinstance(item, str) else item

    if isinstance(value, dict):
        return {key: changed(item) for key, item in value.items()}
    return list(map(changed, value)) if isinstance(value, list) else changed(value)


def _relative_to(folder: Path, text: str) -> Path:
    return STANDARD_INPUT if text == "-" else folder / os.path.expanduser(text)  # noqa: PTH111 (Path's can raise)


def _filled_in(text: str, problems: list[str]) -> str:
    """An empty variable is refused too: it is what a CI job gets for a secret that it may not read."""
    unset = (name for name in _VARIABLE.findall(text) if not os.environ.get(name))
    problems.extend(f"headers: the environment variable {name} is not set, or is empty" for name in unset)
    return _VARIABLE.sub(lambda variable: os.environ.get(variable[1], ""), text)

"""The files that `init` writes: a scenario file, a test and a GitHub workflow."""

import json
import os
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from spot_chaos._util.errors import BadInput
from spot_chaos.scenario.file import FILE_NAME
from spot_chaos.scenario.model import Scenario

DISTRIBUTION = "pytest-spot-chaos"
TEST_FILE = Path("tests/test_spot_chaos.py")
WORKFLOW_FILE = Path(".github/workflows/spot-chaos.yml")
CHOICES = ("set", "exclude", "replicas", "workload", "container", "service", "port")
TO_FILL_IN = "FILL IN"

_SCENARIO = """\
# `spot-chaos run` and `pytest spot-chaos.toml` both run this file. Its keys are the options of `spot-chaos run --help`.
{options}
# An endpoint that does real work. A health check ends too soon to test a drain.
path = {path}

# image = "orders:dev"           # run the image that you just built
# cloud = "aws"                  # or alibaba, azure, gcp, tencent
# marker = "shutdown finished"   # the line that your service logs once it has drained
# headers = {{ Authorization = "Bearer ${{TOKEN}}" }}

# For several drills, add tables. The options above are their defaults.
#
# [[drill]]
# name = "busy"
# in-flight = 200
"""

_TEST = """\
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_survives_a_reclaim(spot):
    app = spot.deploy({arguments})
    with app.load(path={path}):
        result = spot.reclaim(app)
    result.assert_drained()
"""

_WORKFLOW = """\
name: spot-chaos

# A required check must run on merge_group too, or a merge queue never hears from it.
on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  drill:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"

      - name: Install spot-chaos
        env:
          SOURCE: {source}
        run: python -m pip install "${{SOURCE:?set SOURCE in this workflow}}"

      # Build your image here, and give it to the drill with --image.
      - run: spot-chaos run

      - name: Upload the history, the reports and the logs
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: spot-chaos
          path: spot-chaos-out/
"""


def starter_files(scenario: Scenario) -> dict[Path, str]:
    """Each file's text, by its path from the current folder."""
    manifests, values = _relative(scenario.manifests), _relative(scenario.values)
    options = [f"manifests = [{', '.join(map(_quoted, manifests))}]"]
    arguments = [f"ROOT / {_quoted(path)}" for path in manifests]
    if values:
        options.append(f"values = [{', '.join(map(_quoted, values))}]")
        arguments.append(f"values=[{', '.join(f'ROOT / {_quoted(path)}' for path in values)}]")
    for name in CHOICES:
        if value := getattr(scenario, name):
            options.append(f"{name} = {_literal(value)}")
            arguments.append(f"{name}={_literal(value)}")
    if scenario.no_load:
        options.append("no_load = true")
        arguments.append("no_load=True")
    path = _quoted(scenario.path)
    return {
        Path(FILE_NAME): _SCENARIO.format(options="\n".join(options) + "\n", path=path),
        TEST_FILE: _TEST.format(arguments=", ".join(arguments), path=path),
        WORKFLOW_FILE: _WORKFLOW.format(source=_install_source()),
    }


def write_if_absent(path: Path, text: str) -> bool:
    """False where the file is already there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            return False
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    return True


def _literal(value: str | int | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_quoted, value))}]"
    return _quoted(value) if isinstance(value, str) else str(value)


def _relative(paths: Sequence[Path]) -> list[str]:
    return [os.path.relpath(path) for path in paths]


def _quoted(text: str) -> str:
    """A string that TOML, Python and YAML all read alike."""
    escaped = (f"\\U{ord(char):08x}" if char in '"\\' or not char.isprintable() else char for char in text)
    return f'"{"".join(escaped)}"'


def _install_source() -> str:
    """The repository and commit that this copy was installed from, with no credentials, or a line to fill in."""
    origin = json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url, vcs = urlsplit(origin.get("url", "")), origin.get("vcs_info")
    if not vcs or url.scheme == "file":
        return (
            f'""  # {TO_FILL_IN}: where pip gets {DISTRIBUTION}, such as git+https://HOST/OWNER/{DISTRIBUTION}@COMMIT'
        )
    if url.scheme != "ssh":
        url = url._replace(netloc=url.netloc.rpartition("@")[2])
    subdirectory = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return _quoted(f"{DISTRIBUTION} @ {vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}{subdirectory}")

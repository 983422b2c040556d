"""The action and the workflow. actionlint must be on PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


def actionlint(workflow, cwd):
    assert shutil.which("actionlint"), "install actionlint, and put it on PATH"
    done = subprocess.run(["actionlint", workflow], cwd=cwd, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout + done.stderr


def test_actionlint_passes_on_the_gate():
    assert actionlint(".github/workflows/e2e.yml", ROOT) == (0, "")


@pytest.mark.parametrize("number", [1, 2], ids=["one drill", "against main"])
def test_actionlint_passes_on_the_documented_uses_of_the_action(tmp_path, number):
    example = (ROOT / "docs/github.md").read_text().split("```yaml\n")[number].split("```")[0]
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/drill.yml").write_text(example.replace("OWNER/pytest-spot-chaos@REF", "./"))
    shutil.copy(ROOT / "action.yml", tmp_path)
    assert actionlint(".github/workflows/drill.yml", tmp_path) == (0, "")


def test_the_gate_reports_in_a_merge_queue():
    workflow = yaml.load((ROOT / ".github/workflows/e2e.yml").read_text(), yaml.BaseLoader)
    assert {"pull_request", "merge_group"} <= set(workflow["on"])


def test_no_input_is_pasted_into_a_script():
    assert [step["run"] for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.parametrize(("theirs", "seen"), [("", "{}/lib"), ("/theirs", "{}/lib:/theirs")])
@pytest.mark.parametrize("step", [step for step in STEPS if "run" in step], ids=lambda step: step["name"])
def test_each_step_tells_the_actions_python_where_its_library_is(tmp_path, step, theirs, seen):
    for program in ("tool cache/bin/python", "spot-chaos/bin/python", "spot-chaos/bin/spot-chaos"):
        (tmp_path / program).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / program).write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        (tmp_path / program).chmod(0o755)
    outputs = {"${{ steps.python.outputs.python-path }}": str(tmp_path / "tool cache/bin/python")}
    environment = {name: outputs.get(value, "") for name, value in step["env"].items()}
    environment |= {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(tmp_path), "LD_LIBRARY_PATH": theirs}
    printed = subprocess.check_output(["bash", "-ec", step["run"]], env=environment, text=True, timeout=120)
    assert set(printed.splitlines()) == {seen.format(tmp_path / "tool cache")}


def test_the_action_hands_over_its_inputs_as_words_and_keeps_the_exit_code(tmp_path):
    tools = tmp_path / "spot-chaos/bin"
    tools.mkdir(parents=True)
    (tools / "python").symlink_to(Path(sys.executable).resolve())
    (tools / "spot-chaos").write_text(
        f"#!{tools}/python\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\nsys.exit(3)"
    )
    (tools / "spot-chaos").chmod(0o755)
    inputs = {
        "DRILL_MANIFESTS": "my k8s/\r\n\n-odd.yaml\n",
        "DRILL_ARGS": "--marker 'shutdown finished'\n--body \"$(echo x) `echo y` $HOME\" --path /*",
        "DRILL_OUT": "my out",
        "PYTHON": f"{tools}/python",
    }
    [step] = [step for step in STEPS if step.get("id") == "drill"]
    assert set(step["env"]) == set(inputs)
    environment = {**os.environ, **inputs, "RUNNER_TEMP": str(tmp_path)}
    done = subprocess.run(["bash", "-ec", step["run"]], env=environment, capture_output=True, timeout=120)
    assert json.loads(done.stdout) == [
        "run", "--out", "my out", "--marker", "shutdown finished", "--body", "$(echo x) `echo y` $HOME",
        "--path", "/*", "--", "my k8s/", "-odd.yaml",
    ]  # fmt: skip
    assert done.returncode == 3

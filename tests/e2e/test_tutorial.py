"""Runs each command of docs/tutorial.md, and looks for the output that the page shows after it."""

import os
import re
import shutil
import subprocess

import pytest

from support.drills import ROOT, cli

BLOCKS = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)


@pytest.mark.own_cluster
@pytest.mark.slow
def test_the_tutorial_is_true(tmp_path):
    folder = shutil.copytree(ROOT / "examples/tutorial", tmp_path / "quotes")
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "GOCACHE": str(ROOT / ".tools/go-cache")}
    output = ""
    try:
        for language, block in BLOCKS:
            if language == "text":
                assert re.search(".*".join(re.escape(part.strip()) for part in block.split("…")), output, re.S), output
                continue
            for command in block.splitlines():
                done = subprocess.run(
                    ["bash", "-c", command],
                    cwd=folder,
                    env=os.environ | env,
                    capture_output=True,
                    text=True,
                    timeout=600,
                )
                output = " ".join(done.stdout.split())
                assert done.returncode == command.endswith("# exits with 1"), command + done.stdout + done.stderr
    finally:
        cli("down", env=env)
    assert "FILL IN" in (folder / ".github/workflows/spot-chaos.yml").read_text()

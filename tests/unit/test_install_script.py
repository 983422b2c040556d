"""scripts/install, with stand-ins for the programs whose versions it checks."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/install"
SYSTEM_PATH = os.environ["PATH"]


@pytest.mark.parametrize(
    ("javac", "maven", "complaint"),
    [
        ("echo javac 25", "echo Apache Maven 3.10.0", ""),
        ("echo Picked up JAVA_TOOL_OPTIONS: -Xmx1g; echo javac 26.0.1", "echo Apache Maven 4.0.0-rc-5", ""),
        ("echo javac 21.0.9", "echo Apache Maven 3.10.3", "first on PATH (found: 21.0.9)"),
        ("echo javac 1.8.0_452 >&2", "echo Apache Maven 3.10.3", "Install JDK 25"),
        ("echo javac 25.0.3", "echo Apache Maven 3.9.16; echo Java version: 25.0.3", "Install Maven 3.10"),
        ("echo javac 25.0.3", "exit 127", "(found: none)"),
    ],
)
def test_an_old_or_missing_java_tool_is_named(install, programs, javac, maven, complaint):
    install("javac", javac)
    install("mvn", maven)
    done = subprocess.run([SCRIPT, "java"], env={"PATH": f"{programs}:{SYSTEM_PATH}"}, capture_output=True, text=True)
    assert done.returncode == (2 if complaint else 0)
    assert complaint in done.stderr

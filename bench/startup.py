"""How soon the command answers, and what the installed plugin adds to a pytest run that does not use it."""

import statistics
import tempfile
from pathlib import Path

from commands import WORKLOADS, timed

RUNS = 21


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_other.py").write_text("def test_other():\n    assert 1 + 1 == 2\n")
        cases = {
            "python": ["python", "-c", "pass"],
            "--help": ["spot-chaos", "--help"],
            "budget": ["spot-chaos", "budget", WORKLOADS / "gateway/k8s"],
            "pytest with the plugin": ["pytest"],
            "pytest without it": ["pytest", "-p", "no:spot_chaos"],
        }
        rounds = [{name: timed(*command, cwd=folder) for name, command in cases.items()} for _ in range(RUNS)]
    for name in cases:
        print(f"{name}: {statistics.median(each[name] for each in rounds) * 1000:.0f} ms")
    added = statistics.median(each["pytest with the plugin"] - each["pytest without it"] for each in rounds)
    print(f"the plugin adds {added * 1000:.0f} ms (goal 30; for --help and budget, 400)")


if __name__ == "__main__":
    main()

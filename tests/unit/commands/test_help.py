import subprocess
import sys


def test_the_list_of_commands_loads_none_of_their_machinery():
    command = [sys.executable, "-X", "importtime", "-c", "from spot_chaos.cli import main; main()", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Work out the shutdown budget" in done.stdout
    assert "spot_chaos.scenario.options" in loaded
    assert not loaded & {"pydantic", "msgspec", "yaml", "rich", "spot_chaos._util.text"}

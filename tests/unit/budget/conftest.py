import json

import pytest

from support.manifests import spot_chaos, write


@pytest.fixture
def budget(tmp_path):
    """Gives the exit code, the findings as `severity kind`, and the JSON."""

    def run(bodies, *arguments):
        result = spot_chaos("budget", write(tmp_path, {"a.json": bodies}) / "a.json", "--json", *arguments)
        if result.exit_code == 2:
            return 2, result.stderr, None
        document = json.loads(result.stdout)
        return result.exit_code, [f"{one['severity']} {one['kind']}" for one in document["findings"]], document

    return run

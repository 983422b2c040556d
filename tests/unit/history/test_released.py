"""Histories that a released version wrote. They are never rewritten, and must open whole in every later one."""

import gzip
import json
from pathlib import Path

import pytest

from spot_chaos.history import read_history
from spot_chaos.report.folder import publish


@pytest.mark.parametrize(
    ("name", "sent", "verdict", "cause"),
    [
        ("gateway-drains", 19840, "pass", None),
        ("gateway-gives-up", 8748, "fail", "drain-gave-up"),
        ("starved-but-healthy", 3733, "inconclusive", "starved-machine"),
    ],
)
def test_version_1_opens_whole_and_gets_the_right_verdict(tmp_path, name, sent, verdict, cause):
    stored = gzip.decompress((Path(__file__).with_name("released") / f"{name}.jsonl.gz").read_bytes())
    (tmp_path / "history.jsonl").write_bytes(stored)

    result = publish(tmp_path)

    assert sum(1 for _ in read_history(tmp_path / "history.jsonl")) == stored.count(b"\n")
    assert (result.verdict, result.requests.sent) == (verdict, sent)
    assert (None if verdict == "pass" else result.findings[0].kind) == cause
    assert "evidence-gap" not in [finding.kind for finding in result.findings]
    assert ("recovery" in result.not_checked, result.recovery_s) == (True, None)
    options = json.loads(stored.partition(b"\n")[0])["scenario"]
    assert options.items() <= json.loads((tmp_path / "report.json").read_text())["scenario"].items()

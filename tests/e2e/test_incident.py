"""`make incident`, shrunk to two pods on two reclaimed nodes, with a backlog of seconds."""

import sys

import pytest

from support.drills import ROOT, report, sh


@pytest.mark.own_cluster
@pytest.mark.slow
def test_a_small_replay(tmp_path):
    # As in the incident, the second notice comes after the first pod's replacement is up. Sooner, none would be ready.
    small = ["--size", "2", "2", "2", "80", "--wait", "1s", "--deregister", "2s", "--stagger", "22"]
    table = sh(sys.executable, ROOT / "bench/incident.py", *small, "--out", tmp_path)

    incident, fix = report(tmp_path / "incident"), report(tmp_path / "fix")
    assert (incident["verdict"], incident["findings"][0]["kind"]) == ("fail", "drain-gave-up")
    assert incident["control"]["requests"]["lost_first_attempt"] > 0
    assert (fix["verdict"], fix["control"]["drained"]) == ("pass", 2)
    assert "| fix | pass | 2 of 2 | 0 / 0 of" in table

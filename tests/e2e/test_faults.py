"""Each reproducer gets its own kind as the first finding, its fix passes, and healthy services get no error."""

import pytest

from spot_chaos.scenario.file import read_scenarios
from support.drills import WORKLOADS

FAULTS = sorted(path.parent.name for path in WORKLOADS.glob("faults/*/spot-chaos.toml"))
MENDED = sorted(path.parents[1].name for path in WORKLOADS.glob("faults/*/fixed/spot-chaos.toml"))
JVMS = [pytest.param(stack, marks=[pytest.mark.alone, pytest.mark.slow]) for stack in ("java", "spring")]
IN_EVERY_RUN = ("endpoint-race", "grace-overrun", "lost-marker", "no-drain", "signal-swallowed")


def run(spot, folder, **options):
    (scenario,) = read_scenarios(WORKLOADS / folder / "spot-chaos.toml")
    return spot.run(scenario.changed(options))


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=() if kind in IN_EVERY_RUN else pytest.mark.slow) for kind in FAULTS]
)
def test_a_fault_is_named_first(spot, kind):
    result = run(spot, f"faults/{kind}")
    assert (result.verdict, result.findings[0].kind) == ("fail", kind), str(result)


@pytest.mark.slow
@pytest.mark.parametrize("kind", MENDED)
def test_the_suggested_fix_passes(spot, kind):
    run(spot, f"faults/{kind}/fixed").assert_drained()


@pytest.mark.parametrize("stack", ["python", pytest.param("node", marks=pytest.mark.slow), *JVMS])
def test_a_healthy_service_gets_no_error(spot, stack):
    tomcats_race = stack == "spring"  # docs/repeatability.md
    result = run(spot, f"healthy/{stack}", allow_lost=int(tomcats_race))
    result.assert_drained()
    assert (result.report.outage_s, "recovery" in result.report.not_checked) == (0, False)
    assert result.report.recovered_at > result.pods[0].exit_at
    assert {loss.error for loss in result.report.losses} <= {"status 400"}
    assert [finding.kind for finding in result.findings if finding.severity == "error"] == []
    assert result.pods[0].in_flight_at_signal > 0

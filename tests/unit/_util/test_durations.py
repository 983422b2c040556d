import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spot_chaos._util.durations import LONGEST_S, parse_duration

seeded = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])


@pytest.mark.parametrize(
    ("written", "seconds"),
    [(30, 30), (1.5, 1.5), ("0", 0), (".5", 0.5), ("500ms", 0.5), (" 2M ", 120), ("1m 30 s", 90), ("24h", LONGEST_S)],
)
def test_seconds_and_units(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize(
    "written",
    ["", "s", "-1", -1.0, "1,5", "1m30", "1e3", "nan", float("nan"), float("inf"), "25h", True, None, "1s" * 500],
)
def test_anything_else_is_refused(written):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(written)


@seeded
@given(st.integers(0, 22), st.integers(0, 59), st.integers(0, 59), st.integers(0, 999), st.sampled_from(["", " "]))
def test_parts_add_up(hours, minutes, seconds, millis, space):
    written = space.join([f"{hours}h", f"{minutes}m", f"{seconds}s", f"{millis}ms"])
    assert parse_duration(written) == pytest.approx(hours * 3600 + minutes * 60 + seconds + millis / 1000)


@seeded
@given(st.text("0123456789.msh -e") | st.text() | st.floats() | st.integers())
def test_any_value_is_in_range_or_refused(written):
    try:
        seconds = parse_duration(written)
    except ValueError:
        return
    assert 0 <= seconds <= LONGEST_S

from unittest.mock import Mock

from spot_chaos.metadata import exporter
from spot_chaos.metadata.exporter import NoticeMetrics
from spot_chaos.metadata.reader import Unreadable


def signal_and_readable(metrics):
    values = {family.name: family.samples[0].value for family in metrics.collect()}
    return values.get("node_spot_termination_signal"), values["node_spot_metadata_readable"]


def test_no_notice_is_told_from_cannot_read_and_a_notice_outlives_the_endpoint():
    steps = [
        (Unreadable("down"), "cannot read: down", (None, 0)),
        (False, "no notice", (0, 1)),
        (Unreadable("401"), "cannot read: 401", (None, 0)),
        (True, "notice: this node is being reclaimed", (1, 1)),
        (Unreadable("down"), "cannot read: down", (1, 0)),
        (False, "no notice", (0, 1)),
    ]
    metrics = NoticeMetrics(Mock(side_effect=[answer for answer, _, _ in steps]), {})
    for _, said, exported in steps:
        assert (metrics.poll(), signal_and_readable(metrics)) == (said, exported)


def test_a_poll_that_hangs_does_not_leave_a_zero_standing(monkeypatch):
    monkeypatch.setattr(exporter, "monotonic", Mock(side_effect=[100, 114, 115]))
    metrics = NoticeMetrics(lambda: False, {})
    metrics.poll()
    assert [signal_and_readable(metrics), signal_and_readable(metrics)] == [(0, 1), (None, 0)]

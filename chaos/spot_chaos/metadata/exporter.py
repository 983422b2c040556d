"""The notice as Prometheus metrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from spot_chaos._util.errors import BadInput
from spot_chaos.metadata.reader import Unreadable
from spot_chaos.scenario.clouds import http_url

STALE_AFTER_S = 15.0


class _Reading(NamedTuple):
    """The latest answer, and when it becomes too old to trust."""

    noticed: bool
    good_until: float


class NoticeMetrics(Collector):
    """The Prometheus metrics that say whether this node has a notice.

    The signal is 0 only after a recent answer, and absent without one. A 1 stays when the endpoint stops answering.
    """

    def __init__(self, read: Callable[[], bool], labels: dict[str, str]) -> None:
        self._read = read
        self._labels = labels
        self._latest = _Reading(noticed=False, good_until=0.0)

    def poll(self) -> str:
        """Read once, and say what was found."""
        try:
            noticed = self._read()
        except Unreadable as error:
            self._latest = self._latest._replace(good_until=0.0)
            return f"cannot read: {error}"
        self._latest = _Reading(noticed, monotonic() + STALE_AFTER_S)
        return "notice: this node is being reclaimed" if noticed else "no notice"

    def collect(self) -> Iterator[GaugeMetricFamily]:
        noticed, good_until = self._latest
        readable = monotonic() < good_until
        yield self._gauge("node_spot_metadata_readable", "1 if the metadata service answered the last poll.", readable)
        if readable or noticed:
            yield self._gauge("node_spot_termination_signal", "1 if this node has a termination notice.", noticed)

    def _gauge(self, name: str, meaning: str, value: bool) -> GaugeMetricFamily:
        gauge = GaugeMetricFamily(name, meaning, labels=list(self._labels))
        gauge.add_metric(list(self._labels.values()), value)
        return gauge


@contextmanager
def exporting(metrics: NoticeMetrics, address: str, port: int) -> Iterator[str]:
    """Serve the metrics, and give their URL."""
    registry = CollectorRegistry()
    registry.register(metrics)
    try:
        server, _ = start_http_server(port, address, registry)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"cannot listen on {address}, port {port}: {error}") from None
    with server:
        try:
            yield f"{http_url(address, server.server_port)}/metrics"
        finally:
            server.shutdown()

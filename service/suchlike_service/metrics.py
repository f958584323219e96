"""Prometheus metrics. Under `suchlike serve` they are summed over the workers."""

import os
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from suchlike_service.messages import ServerStatus
from suchlike_service.route import Reply

# The variable that names the folder in which prometheus_client keeps every worker's counts.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
# The upper bounds of the histogram, in seconds.
_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
# The fields of `Status` that are gauges, each with its help.
_GAUGES = {
    "items": "Items being served",
    "live_events": "Events waiting for the next build",
    "live_changes": "Item changes waiting for the next build",
}


class Metrics:
    """Counts and times requests, and answers /metrics."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        requests = Counter(
            "suchlike_requests",
            "Requests answered",
            ["route", "method", "status"],
            registry=self._registry,
        )
        seconds = Histogram(
            "suchlike_request_seconds",
            "Time to answer",
            ["route"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        # Looking a series up by its labels takes longer than counting in it.
        self._requests = cache(requests.labels)
        self._seconds = cache(seconds.labels)
        if SHARED_FOLDER in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def record(self, route: str, method: str, status: int, seconds: float) -> None:
        """Count one answered request."""
        self._requests(route, method, status).inc()
        self._seconds(route).observe(seconds)

    def answer(self, status: ServerStatus) -> Reply:
        """Return all the metrics in Prometheus's text format."""
        text = generate_latest(self._registry) + generate_latest(_IndexGauges(status))
        return Reply(text, media_type="text/plain; version=0.0.4; charset=utf-8")


class _IndexGauges(Collector):
    """The gauges of the index. Every worker sees the same index, so they are not summed."""

    def __init__(self, status: ServerStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        for name, meaning in _GAUGES.items():
            yield GaugeMetricFamily(f"suchlike_{name}", meaning, getattr(self._status, name))
        built = datetime.fromisoformat(self._status.built).timestamp()
        yield GaugeMetricFamily(
            "suchlike_built_timestamp_seconds", "When the generation was built", built
        )
        rebuilds = self._status.rebuild
        if rebuilds is None:
            return
        yield GaugeMetricFamily(
            "suchlike_rebuild_running", "1 while a build runs", int(rebuilds.running)
        )
        yield GaugeMetricFamily(
            "suchlike_rebuild_failing",
            "1 from a failed build until that is mended",
            int(rebuilds.error is not None),
        )
        yield CounterMetricFamily(
            "suchlike_rebuild_failures", "Builds that failed or were refused", rebuilds.failures
        )

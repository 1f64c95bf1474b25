"""The Prometheus endpoint."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.run.stats import Stats


class _StatsCollector(Collector):
    def __init__(self, stats: Stats) -> None:
        self._stats = stats

    def collect(self) -> Iterator[Metric]:
        stats = self._stats
        for name, meaning, label, counts in (
            ("ragmeter_tasks_ended", "Tasks that ended", "status", stats.tasks_ended),
            ("ragmeter_pairs", "Pairs evaluated", "outcome", stats.pairs),
        ):
            family = CounterMetricFamily(name, meaning, labels=[label])
            for value, count in list(counts.items()):
                family.add_metric([value], count)
            yield family
        yield CounterMetricFamily(
            "ragmeter_backend_seconds", "Time in answered questions", stats.backend_seconds
        )
        yield CounterMetricFamily(
            "ragmeter_failed_deletes", "Failed deletes of knowledge bases", stats.failed_deletes
        )
        yield GaugeMetricFamily("ragmeter_running_tasks", "Tasks running", stats.running_tasks)
        yield GaugeMetricFamily("ragmeter_queued_tasks", "Tasks waiting for their turn", stats.queued_tasks)
        yield GaugeMetricFamily("ragmeter_watchers", "Open watch streams", stats.watchers)


@contextmanager
def metrics_endpoint(address: str, stats: Stats) -> Iterator[str]:
    registry = CollectorRegistry()
    registry.register(_StatsCollector(stats))
    ProcessCollector(registry=registry)
    host, _, port = address.rpartition(":")
    try:
        server, _ = start_http_server(int(port), host.strip("[]") or "127.0.0.1", registry)
    except (OSError, ValueError, OverflowError) as error:
        raise InvalidInput(
            f"Cannot serve metrics on {address!r}: {error}. Set metrics_listen to a free HOST:PORT."
        ) from None
    try:
        yield f"{host}:{server.server_port}"
    finally:
        server.shutdown()

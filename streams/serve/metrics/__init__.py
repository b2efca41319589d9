"""The figures as Prometheus metrics."""

from streams.serve.metrics.exporter import Exporter

__all__ = ["Exporter"]

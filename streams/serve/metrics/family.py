"""A metric family: its name, its meaning, and how to read its samples."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from prometheus_client.core import Metric

from sketches.estimate import Estimate

PREFIX = "feedpulse_"
LONGEST_LABEL = 120  # for text that only describes; a name that identifies is never cut

Source = TypeVar("Source")
Row = tuple[Any, ...]  # a value for each label, then the sample's value or None


@dataclass(frozen=True)
class Family(Generic[Source]):
    """A counter if its name ends in _total, a histogram if it is labelled `le`, otherwise a gauge.

    `read` gives rows, or the bare value when there are no labels. A histogram's rows are its cumulative buckets, and
    one whose bound is "sum".
    """

    name: str
    about: str
    read: Callable[[Source], Any]
    labels: tuple[str, ...] = ()

    @property
    def full_name(self) -> str:
        return PREFIX + self.name

    @property
    def kind(self) -> str:
        return "counter" if self.name.endswith("_total") else "histogram" if "le" in self.labels else "gauge"

    def samples(self, source: Source) -> dict[tuple[str, ...], float]:
        """By label values, so that no series comes twice: Prometheus would refuse the scrape."""
        rows = self.read(source) if self.labels else [(self.read(source),)]
        return {tuple(map(str, row[:-1])): float(row[-1]) for row in rows if row[-1] is not None}

    def declare(self) -> Metric:
        return Metric(self.full_name.removesuffix("_total"), self.about, self.kind)

    def collect(self, source: Source) -> Metric:
        metric = self.declare()
        for values, value in self.samples(source).items():
            labels = dict(zip(self.labels, values, strict=True))
            if self.kind != "histogram":
                metric.add_sample(self.full_name, labels, value)
            elif (bound := labels.pop("le")) == "sum":
                metric.add_sample(f"{self.full_name}_sum", labels, value)
            else:
                metric.add_sample(f"{self.full_name}_bucket", {**labels, "le": bound}, value)
                if bound == "+Inf":
                    metric.add_sample(f"{self.full_name}_count", labels, value)
        return metric


def bounds(estimate: Estimate | None, *labels: object) -> Iterator[Row]:
    """The ends of an interval, as rows whose last label is `bound`."""
    if estimate is not None:
        yield (*labels, "low", estimate.low)
        yield (*labels, "high", estimate.high)


def value_of(estimate: Estimate | None) -> float | None:
    return None if estimate is None else estimate.estimate


def column(rows: Iterable[Mapping[str, Any]], *keys: str) -> Iterator[Row]:
    """A table of the report as rows: its labels, then its value."""
    return (tuple(row[key] for key in keys) for row in rows)

"""The figures as Prometheus metrics."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streams.analysis.alert import Kind
from streams.records import Outcome
from streams.serve.lookout import Lookout

FEEDS_EXPORTED = 500

Samples = Iterable[tuple[tuple[str, ...], float | None]]


def family(name: str, about: str, labels: tuple[str, ...], samples: Samples) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = kind(f"feedpulse_{name}", about, labels=labels)
    for values, value in samples:
        if value is not None:
            metric.add_metric(values, value)
    return metric


class Exporter:
    def __init__(self, lookout: Lookout) -> None:
        self._lookout = lookout

    def scrape(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        view, vitals = self._lookout.view, self._lookout.vitals
        feeds = sorted(view.feeds, key=lambda feed: feed.status == "ok")[:FEEDS_EXPORTED]
        vocabulary, ranks = view.measures["vocabulary"], view.measures["ranks"]
        latest = [row for row in ranks if row["week"] == ranks[-1]["week"] and row["footrule"]]
        open_alerts = [alert for alert in view.alerts if alert.ended is None]
        kinds = Counter(alert.kind for alert in open_alerts)
        positions = [((str(index),), position) for index, position in enumerate(view.positions)]
        ends = vitals.ends.offsets if vitals.ends else []

        yield family("items_total", "New items counted, over all time.", (), [((), view.items)])
        yield family(
            "polls_total",
            "Fetches, by outcome.",
            ("outcome",),
            [((name,), sum(at.polls.get(name, 0) for at in view.positions)) for name in get_args(Outcome)],
        )
        yield family("feed_items_per_day", "Items per observed day.", ("feed",), [((f.feed,), f.rate) for f in feeds])
        yield family("feed_gini", "Gini coefficient of daily counts.", ("feed",), [((f.feed,), f.gini) for f in feeds])
        yield family(
            "feed_burst",
            "1 while the feed bursts.",
            ("feed",),
            [((f.feed,), view.records[f.feed].pace.bursting) for f in feeds],
        )
        yield family("feed_status", "1 for the status.", ("feed", "status"), [((f.feed, f.status), 1) for f in feeds])
        yield family("alerts_open", "Open episodes.", ("kind",), [((kind,), kinds[kind]) for kind in get_args(Kind)])
        stories = {", ".join(alert.terms) for alert in open_alerts if alert.kind == "trend"}
        yield family("trend", "1 while a story trends.", ("story",), [((story,), 1) for story in sorted(stories)])
        yield family("vocabulary_terms", "Distinct English terms.", (), [((), vocabulary["size"].estimate)])
        yield family("heaps_beta", "Exponent of Heaps' law.", (), [((), vocabulary["heaps"]["beta"])])
        yield family(
            "rank_footrule",
            "Spearman's footrule in the latest complete week.",
            ("band",),
            [(("{}-{}".format(*row["band"]),), row["footrule"].estimate) for row in latest],
        )
        yield family("stream_time_seconds", "How far every partition has come.", (), [((), view.time or None)])
        yield family(
            "partition_lag_messages",
            "Messages in the log beyond the stored offset.",
            ("partition",),
            [(label, max(0, end - at.offset)) for (label, at), end in zip(positions, ends, strict=False)],
        )
        yield family(
            "checkpoint_timestamp_seconds",
            "When the latest checkpoint was written.",
            ("partition",),
            [(label, at.checkpoint_at or None) for label, at in positions],
        )
        yield family(
            "checkpoint_bytes",
            "Size of the latest checkpoint.",
            ("partition",),
            [(label, at.checkpoint_bytes) for label, at in positions],
        )
        yield family(
            "rejected_total",
            "Messages that could not be read.",
            ("source",),
            [((source,), count) for source, count in vitals.rejects.items()],
        )

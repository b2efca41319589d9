"""The system itself."""

from grafana.board import Board, Line
from grafana.panels import OUTCOME_COLOURS, figure, graph, yes_or_no
from grafana.queries import TARGET, live, rate

_NO_CHANNEL = "No channel is set up"
_NO_CLUSTER = "Not a cluster"


def _delay(quantile: float) -> str:
    return f"histogram_quantile({quantile}, rate({live('item_delay_seconds_bucket')}[1h]))"


BOARD = Board(
    "pipeline",
    "Pipeline",
    "Whether feedpulse keeps up: polls, delay, checkpoints, deliveries and Kafka.",
    [
        Line(
            yes_or_no("Scraped", "Whether Prometheus reaches feedpulse.", f"up{{{TARGET}}}"),
            yes_or_no("Store answers", "If not, the other figures are the last ones read.", live("store_up")),
            figure(
                "Behind by",
                "The clock less stream time. Seconds while polling; large during a replay.",
                f"clamp_min(time() - {live('stream_timestamp_seconds')}, 0)",
                "s",
            ),
            figure("Exported feeds", "Feeds that have series of their own.", live("exported_feeds")),
            figure("Their limit", "The setting `feeds` in `[metrics]`.", live("exported_feeds_limit")),
            figure(
                "Alerting, not exported",
                "Prometheus cannot alert on these feeds. Raise the limit, or use feedpulse's own notifications.",
                live("unexported_alerting_feeds"),
                alarm="red",
            ),
            height=4,
        ),
        Line(
            graph(
                "Polls per minute",
                "By outcome.",
                {"{{outcome}}": f"60 * {rate('polls_total')}"},
                stacked=True,
                colours=OUTCOME_COLOURS,
            ),
            graph(
                "Delay",
                "From publication to fetch, for the dated items of the past hour.",
                {"median": _delay(0.5), "95th percentile": _delay(0.95)},
                "s",
            ),
            graph(
                "Missed polls per hour",
                "Documents that shared no item with the one before, so that items may have been missed.",
                {"missed": f"increase({live('missed_polls_total')}[1h])"},
            ),
        ),
        Line(
            graph(
                "Checkpoint age",
                "Time since each partition last wrote its state.",
                {"partition {{partition}}": f"clamp_min(time() - {live('checkpoint_timestamp_seconds')}, 0)"},
                "s",
            ),
            graph(
                "Checkpoint size",
                "It follows what changed, not how much is stored.",
                {"partition {{partition}}": live("checkpoint_bytes")},
                "bytes",
            ),
            graph("Scrape time", "As Prometheus measures it.", {"scrape": f"scrape_duration_seconds{{{TARGET}}}"}, "s"),
        ),
        "Deliveries",
        Line(
            graph(
                "Deliveries per hour",
                "Alerts sent or dropped, and attempts that failed.",
                {"{{channel}} {{outcome}}": f"increase({live('deliveries_total')}[1h])"},
            ).no_value(_NO_CHANNEL),
            graph(
                "Waiting",
                "Alerts in each channel's queue, those saved for a digest included.",
                {"{{channel}}": live("delivery_waiting_alerts")},
            ).no_value(_NO_CHANNEL),
            graph(
                "Overdue",
                "How long ago the oldest waiting alert should have left.",
                {"{{channel}}": live("delivery_overdue_seconds")},
                "s",
            ).no_value(_NO_CHANNEL),
        ),
        "Cluster",
        Line(
            graph(
                "Lag",
                "Messages in Kafka beyond each partition's stored offset.",
                {"partition {{partition}}": live("partition_lag_messages")},
            ).no_value(_NO_CLUSTER),
            graph(
                "Workers",
                "Live workers, and the partitions that none of them reads.",
                {"workers": live("workers"), "unowned partitions": live("unowned_partitions")},
                colours={"unowned partitions": "red"},
            ).no_value(_NO_CLUSTER),
            graph(
                "Rejected per hour",
                "Messages that could not be read. The topic NAME.rejected has the reasons.",
                {"{{topic}}": f"increase({live('rejected_total')}[1h])"},
            ),
        ),
    ],
    span="6h",
)

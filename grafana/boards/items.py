"""What items are like."""

from grafana.board import Board, Line
from grafana.panels import Panel, bars, distribution, figure, graph
from grafana.queries import daily

_TITLE, _DESCRIPTION = 'text="title"', 'text="description"'


def _mean_words(*matchers: str) -> str:
    return f"{daily('item_words_sum', *matchers)} / {daily('item_words_count', *matchers)}"


def _replication(title: str, about: str, scope: str) -> Panel:
    matcher = f'scope="{scope}"'
    series = {
        "share": daily("replication_ratio", matcher),
        "low": daily("replication_ratio_bound", matcher, 'bound="low"'),
        "high": daily("replication_ratio_bound", matcher, 'bound="high"'),
    }
    return graph(title, f"{about} With its 95% interval.", series, "percentunit")


BOARD = Board(
    "items",
    "Items",
    "Which fields items have, how long they are, their languages, and how often they are repeated.",
    [
        Line(
            figure("Items", "New items, over all time.", daily("items_total")),
            figure("Words in a title", "The mean over all items.", _mean_words(_TITLE)),
            figure("Words in a description", "The mean over all items.", _mean_words(_DESCRIPTION)),
            height=4,
        ),
        Line(
            bars(
                "Field use", "Share of the items that have each.", daily("item_field_ratio"), "field", "percentunit"
            ).max(1),
            bars("Languages", "Items in each; und is undetermined.", daily("language_items"), "language"),
            height=10,
        ),
        "Lengths",
        Line(
            distribution(
                "Titles", "Items by the words in their title, up to each number.", daily("item_words_bucket", _TITLE)
            ),
            distribution(
                "Descriptions",
                "Items by the words in their description, up to each number.",
                daily("item_words_bucket", _DESCRIPTION),
            ),
        ),
        "Replication",
        Line(
            _replication("Within hosts", "Items that another feed of the same host had first.", "within_hosts"),
            _replication("Across hosts", "Texts that more than one host carried.", "across_hosts"),
            bars(
                "Hosts by replication",
                "Share of the hosts, by how much of a host's output repeats its other feeds.",
                daily("replication_hosts_ratio"),
                "replication",
                "percentunit",
            ).max(1),
        ),
    ],
    span="30d",
)

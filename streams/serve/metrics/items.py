"""What items are like: field use, lengths, languages and replication."""

from collections.abc import Iterator

from streams.serve.metrics.family import Family, Row, bounds, column
from streams.serve.metrics.sources import Figures

LANGUAGES = 20
_WORD_BUCKETS = (0, 2, 4, 6, 8, 10, 15, 20, 30, 50, 75, 100, 150, 499, 999)  # each is the end of a bin of the report


def _fields(figures: Figures) -> Iterator[Row]:
    yield from (figures.view.measures["items"]["fields"] or {}).items()


def _lengths(figures: Figures) -> Iterator[Row]:
    items = figures.view.measures["items"]
    for text, lengths in (items["lengths"] or {}).items():
        for limit in _WORD_BUCKETS:
            yield text, float(limit), sum(each["items"] for each in lengths["distribution"] if each["words"] <= limit)
        yield text, "+Inf", items["count"]
        yield text, "sum", round(lengths["mean"] * items["count"])


def _languages(figures: Figures) -> Iterator[Row]:
    languages = figures.view.measures["items"]["languages"]
    yield from ((row["language"] or "und", row["items"]) for row in languages[:LANGUAGES])
    if rest := languages[LANGUAGES:]:
        yield "other", sum(row["items"] for row in rest)


def _replication(figures: Figures) -> Iterator[Row]:
    if replication := figures.view.measures["replication"]:
        yield from ((scope, replication[scope]) for scope in ("within_hosts", "across_hosts"))


def _host_bands(figures: Figures) -> Iterator[Row]:
    replication = figures.view.measures["replication"]
    return column(replication["hosts"] if replication else (), "replication", "host_share")


FAMILIES: tuple[Family[Figures], ...] = (
    Family("item_field_ratio", "Share of the items that have a field.", _fields, ("field",)),
    Family("item_words", "Words in an item's title, its description, and both.", _lengths, ("text", "le")),
    Family(
        "language_items",
        f"Items in each of the top {LANGUAGES} languages, and in all others.",
        _languages,
        ("language",),
    ),
    Family(
        "replication_ratio",
        "Share of the items repeated within a host, and of the texts carried by several hosts.",
        lambda figures: ((scope, share.estimate) for scope, share in _replication(figures)),
        ("scope",),
    ),
    Family(
        "replication_ratio_bound",
        "Their 95% intervals.",
        lambda figures: (end for scope, share in _replication(figures) for end in bounds(share, scope)),
        ("scope", "bound"),
    ),
    Family(
        "replication_hosts_ratio",
        "Share of the hosts, by how much of a host's output repeats its other feeds.",
        _host_bands,
        ("replication",),
    ),
)

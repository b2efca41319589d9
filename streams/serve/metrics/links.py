"""Who is cited, and the shape of the domain graph."""

from collections.abc import Callable, Iterator
from typing import Any

from streams.serve.metrics.family import Family, Row, column
from streams.serve.metrics.sources import Figures

CITED = 25
_PARTS = ("core", "in", "out", "tubes", "tendrils", "disconnected")

Links = dict[str, Any]


def _family(name: str, about: str, read: Callable[[Links], Any], *labels: str) -> Family[Figures]:
    return Family(name, about, lambda figures: read(figures.view.measures["links"]), labels)


def _last_week(links: Links) -> Links:
    """The latest complete one."""
    return next((week for week in reversed(links["weeks"]) if week["complete"]), {})


def _graphs(links: Links) -> list[tuple[str, Links]]:
    return [(span, graph) for span, graph in (("all", links["domain_graph"]), ("week", _last_week(links))) if graph]


def _size(key: str) -> Callable[[Links], Iterator[Row]]:
    return lambda links: ((span, graph[key]) for span, graph in _graphs(links))


def _top(table: str, label: str, key: str) -> Callable[[Links], Iterator[Row]]:
    return lambda links: column(links[table][:CITED], label, key)


FAMILIES: tuple[Family[Figures], ...] = (
    _family("citing_items_total", "Items that link to another domain.", lambda links: links["citing_items"]),
    _family("link_nodes", "Domains in the graph of all time, and of the latest complete week.", _size("nodes"), "span"),
    _family("link_arcs", "Pairs of domains of which the first cites the second.", _size("arcs"), "span"),
    _family(
        "link_bow_tie_nodes",
        "Domains in each part of the bow-tie.",
        lambda links: ((span, part, graph[part]) for span, graph in _graphs(links) for part in _PARTS),
        "span",
        "part",
    ),
    _family(
        "link_pruned_total",
        "Entries dropped from a full table. Above zero, its figures are lower bounds.",
        lambda links: links["pruned"].items(),
        "table",
    ),
    _family(
        "link_footrule",
        "Spearman's footrule of the 100 most cited domains in the latest complete week.",
        lambda links: _last_week(links).get("footrule"),
    ),
    _family(
        "domain_citing_domains",
        f"Domains that cite each of the {CITED} most cited domains.",
        _top("domains", "domain", "citing_domains"),
        "domain",
    ),
    _family("domain_citations", "Items that cite it.", _top("domains", "domain", "citations"), "domain"),
    _family(
        "address_citing_domains",
        f"Domains that cite each of the {CITED} most cited addresses.",
        _top("addresses", "address", "citing_domains"),
        "address",
    ),
    _family("address_citations", "Items that cite it.", _top("addresses", "address", "citations"), "address"),
    _family(
        "domain_weekly_gain",
        "Citing domains gained over the week before, for ten risers.",
        lambda links: (
            (row["domain"], row["citing_domains"] - row["previous_citing_domains"]) for row in links["risers"]
        ),
        "domain",
    ),
)

"""Standing queries and their matches."""

from streams.serve.metrics.family import Family
from streams.serve.metrics.sources import Figures

QUERIES = 100

FAMILIES: tuple[Family[Figures], ...] = (
    Family("subscriptions", "Standing queries.", lambda figures: figures.view.subscriptions.count),
    Family("matches_total", "Matches of all of them, over all time.", lambda f: f.view.subscriptions.matches),
    Family(
        "subscription_matches_total",
        f"Matches of each of the {QUERIES} queries that have most.",
        lambda figures: figures.view.subscriptions.busiest[:QUERIES],
        ("query",),
    ),
)

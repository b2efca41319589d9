"""The vocabulary's size and growth, its top terms, and how their ranks moved."""

from collections.abc import Callable, Iterator
from typing import Any

from streams.serve.metrics.family import Family, Row, bounds, value_of
from streams.serve.metrics.sources import Figures

TERMS = 25


def _vocabulary(figures: Figures) -> dict[str, Any]:
    vocabulary: dict[str, Any] = figures.view.measures["vocabulary"]
    return vocabulary


def _of_whole(name: str, about: str, read: Callable[[dict[str, Any]], Any], *labels: str) -> Family[Figures]:
    return Family(name, about, lambda figures: read(_vocabulary(figures)), labels)


def _of_parts(name: str, about: str, read: Callable[[dict[str, Any]], float | None]) -> Family[Figures]:
    return _of_whole(name, about, lambda whole: ((part, read(whole[part])) for part in ("wordnet", "rest")), "part")


def _bands(figures: Figures) -> list[tuple[str, dict[str, Any]]]:
    """Those of the latest complete week."""
    ranks = figures.view.measures["ranks"]
    return [("{}-{}".format(*row["band"]), row) for row in ranks if row["week"] == ranks[-1]["week"]]


def _movers(whole: dict[str, Any]) -> Iterator[Row]:
    for week in whole["weeks"][-1:]:
        for direction, movers in (("rising", week["risers"]), ("falling", week["fallers"])):
            yield from ((each.term, direction, each.count.estimate - each.previous_count.estimate) for each in movers)


FAMILIES: tuple[Family[Figures], ...] = (
    _of_whole("vocabulary_terms", "Distinct terms of English items.", lambda whole: whole["size"].estimate),
    _of_whole("vocabulary_terms_bound", "Their 95% interval.", lambda whole: bounds(whole["size"]), "bound"),
    _of_parts("vocabulary_part_terms", "Distinct terms in WordNet and outside.", lambda part: part["size"].estimate),
    _of_whole("hapax_ratio", "Share of the terms that occur once.", lambda whole: value_of(whole["hapax_share"])),
    _of_whole("heaps_beta", "The exponent of Heaps' law, terms = k * items^beta.", lambda w: w["heaps"]["beta"]),
    _of_whole("heaps_k", "The factor of Heaps' law.", lambda whole: whole["heaps"]["k"]),
    _of_parts("heaps_part_beta", "The exponent for each part of the vocabulary.", lambda part: part["heaps"]["beta"]),
    _of_whole(
        "term_occurrences",
        f"Occurrences of the top {TERMS} terms, over all time.",
        lambda whole: ((row["term"], row["count"].estimate) for row in whole["top"][:TERMS]),
        "term",
    ),
    _of_whole(
        "term_weekly_change",
        "Occurrences in the latest complete week less those in the week before, for ten terms each way.",
        _movers,
        "term",
        "direction",
    ),
    Family(
        "rank_footrule",
        "Spearman's footrule of a band of ranks in the latest complete week.",
        lambda figures: ((band, value_of(row["footrule"])) for band, row in _bands(figures)),
        ("band",),
    ),
    Family(
        "rank_footrule_bound",
        "Its 95% interval.",
        lambda figures: (end for band, row in _bands(figures) for end in bounds(row["footrule"], band)),
        ("band", "bound"),
    ),
    Family(
        "rank_rho",
        "Spearman's rho of the band's terms among themselves in that week.",
        lambda figures: ((band, row["rho"]) for band, row in _bands(figures)),
        ("band",),
    ),
)

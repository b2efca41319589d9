"""The vocabulary of English items."""

from grafana.board import Board, Line
from grafana.panels import bars, figure, graph
from grafana.queries import daily

_NEEDS_WEEKS = "Needs two weeks of items"

BOARD = Board(
    "vocabulary",
    "Vocabulary",
    "How the vocabulary of English items grows, and how the ranks of its terms move from week to week.",
    [
        Line(
            figure("Terms", "Distinct terms.", daily("vocabulary_terms")),
            figure("Seen once", "Share of the terms that occur once.", daily("hapax_ratio"), "percentunit"),
            figure("Heaps beta", "terms = k × items^beta. The study found 0.65.", daily("heaps_beta"), "none"),
            figure("Heaps k", "terms = k × items^beta. The study found 51.", daily("heaps_k"), "none"),
            height=4,
        ),
        Line(
            graph(
                "Size",
                "With its 95% interval, which has no width while the count is exact.",
                {
                    "all terms": daily("vocabulary_terms"),
                    "low": daily("vocabulary_terms_bound", 'bound="low"'),
                    "high": daily("vocabulary_terms_bound", 'bound="high"'),
                    "{{part}}": daily("vocabulary_part_terms"),
                },
            ),
            graph(
                "Heaps beta over time",
                "The part in WordNet levels off as it exhausts the dictionary; the rest keeps growing.",
                {"all terms": daily("heaps_beta"), "{{part}}": daily("heaps_part_beta")},
                "none",
            ),
        ),
        "Terms",
        Line(
            bars("Top terms", "Occurrences over all time.", daily("term_occurrences"), "term"),
            bars(
                "Risers",
                "The terms whose share rose most in the latest complete week, with the occurrences they gained.",
                daily("term_weekly_change", 'direction="rising"'),
                "term",
            ).no_value(_NEEDS_WEEKS),
            bars(
                "Fallers",
                "The terms whose share fell most in the latest complete week, with the occurrences they lost.",
                "-" + daily("term_weekly_change", 'direction="falling"'),
                "term",
            ).no_value(_NEEDS_WEEKS),
            height=16,
        ),
        "Variation of ranks",
        Line(
            graph(
                "Footrule by band",
                "The sum of the changes of rank in a band over the latest complete week. It steps on Mondays.",
                {"ranks {{band}}": daily("rank_footrule")},
                logarithmic=True,
            ).no_value(_NEEDS_WEEKS),
            graph(
                "Rho by band",
                "Spearman's rho within a band, against the week before: 1 when its order held.",
                {"ranks {{band}}": daily("rank_rho")},
                "none",
            ).no_value(_NEEDS_WEEKS),
        ),
    ],
    span="30d",
)

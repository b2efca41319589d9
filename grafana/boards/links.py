"""Who cites whom."""

from grafana.board import Board, Line
from grafana.panels import Column, Panel, bars, figure, graph, table
from grafana.queries import daily

_ALL, _WEEK = 'span="all"', 'span="week"'
_NEEDS_WEEKS = "Needs two weeks of items"


def _most_cited(title: str, label: str) -> Panel:
    citing = daily(f"{label}_citing_domains")
    columns = [Column("Citing domains", citing), Column("Items", daily(f"{label}_citations"))]
    return table(title, "Over all time, by how many other domains cite each.", citing, [label], columns)


BOARD = Board(
    "links",
    "Links",
    "The domains and addresses that items cite, and the shape of the graph that they make.",
    [
        Line(
            figure("Citing items", "Items that link to another domain.", daily("citing_items_total")),
            figure("Domains", "That cite or are cited.", daily("link_nodes", _ALL)),
            figure("Arcs", "Pairs of domains of which the first cites the second.", daily("link_arcs", _ALL)),
            figure(
                "Arcs pruned",
                "The graph is bounded. Once it has dropped arcs, its figures are lower bounds.",
                daily("link_pruned_total", 'table="arcs"'),
                alarm="orange",
            ),
            height=4,
        ),
        Line(_most_cited("Most cited domains", "domain"), _most_cited("Most cited addresses", "address"), height=14),
        "Change",
        Line(
            bars(
                "Risers", "Citing domains gained over the week before.", daily("domain_weekly_gain"), "domain"
            ).no_value("None yet"),
            graph(
                "Footrule",
                "The places that the 100 most cited domains moved in the latest complete week, summed.",
                {"footrule": daily("link_footrule")},
            ).no_value(_NEEDS_WEEKS),
        ),
        Line(
            graph(
                "Bow-tie of all time",
                "The core is the largest set of domains that all reach each other. In leads to it, and out from it.",
                {"{{part}}": daily("link_bow_tie_nodes", _ALL)},
                stacked=True,
            ),
            graph(
                "Bow-tie by week",
                "Of the latest complete week's links alone. It steps on Mondays.",
                {"{{part}}": daily("link_bow_tie_nodes", _WEEK)},
                stacked=True,
            ).no_value("Needs a complete week"),
        ),
    ],
    span="30d",
)

"""The tables of the link graph, a page at a time."""

from typing import Any, Literal

from streams.analysis.report import View
from streams.serve.api.route import Paged, Route


class LinksQuery(Paged):
    table: Literal["domains", "addresses", "risers", "weeks"] = "domains"


def _links(view: View, query: LinksQuery) -> dict[str, Any]:
    links = view.measures["links"]
    return {"pruned": links["pruned"], **query.page(links[query.table])}


ROUTES = (Route("/links", _links, LinksQuery),)

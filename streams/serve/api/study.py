"""The report: whole, in parts, as chapters for display, and as files."""

from typing import Any

from aiohttp import web

from streams.analysis.report import View
from streams.serve.api.route import NotFound, Query, Route, once_per_view
from streams.serve.chapters import CHAPTERS
from streams.serve.report_file import report_html
from streams.serve.spreadsheets import csv_text, sheets

_whole = once_per_view(View.report)
_report = once_per_view(lambda view: view.report(brief=True))  # there may be a million subscriptions


class Named(Query):
    name: str


def _part(view: View, query: Named) -> object:
    report = _whole(view) if query.name == "subscriptions" else _report(view)
    if query.name not in report:
        raise NotFound(f"the report has no part {query.name}; it has {', '.join(report)}")
    return report[query.name]


def _contents(view: View, query: Query) -> dict[str, Any]:
    return {"results": [{"name": chapter.name, "title": chapter.title} for chapter in CHAPTERS]}


def _chapter(view: View, query: Named) -> dict[str, Any]:
    for chapter in CHAPTERS:
        if chapter.name == query.name:
            blocks = chapter.blocks(_report(view))
            return {"name": chapter.name, "title": chapter.title, "about": chapter.about, "blocks": blocks}
    raise NotFound(f"there is no chapter {query.name}")


def _table(view: View, query: Named) -> web.Response:
    for name, rows in sheets(_report(view)):
        if name == query.name:
            return _download(f"{name}.csv", "text/csv", csv_text(rows))
    raise NotFound(f"there is no table {query.name}, or it has no rows yet")


def _document(view: View, query: Query) -> web.Response:
    return _download("feedpulse-report.html", "text/html", report_html(_report(view)))


def _download(name: str, kind: str, text: str) -> web.Response:
    return web.Response(text=text, content_type=kind, headers={"Content-Disposition": f'attachment; filename="{name}"'})


ROUTES = (
    Route("/report", lambda view, query: _whole(view)),
    Route("/report.html", _document),
    Route("/report/{name}", _part, Named),
    Route("/chapters", _contents),
    Route("/chapters/{name}", _chapter, Named),
    Route("/tables/{name}.csv", _table, Named),
)

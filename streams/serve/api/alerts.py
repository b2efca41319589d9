"""Alerts, newest first: as JSON, and as a feed."""

import asyncio
from typing import Any, Literal

from aiohttp import web

from streams.analysis.alert import Alert, Kind
from streams.analysis.report import View, alert_as_json
from streams.delivery.mutes import read_mutes
from streams.errors import Refusal
from streams.serve.alert_feed import CONTENT_TYPE, alert_feed
from streams.serve.api.overview import headline_as_json, title_of
from streams.serve.api.route import LOOKOUT, Paged, Query, Route, Text, problem, read_query


class Selection(Query):
    kind: Kind | None = None
    not_kind: Kind | None = None
    feed: Text = ""
    group: Text = ""


class AlertsQuery(Paged):
    kind: Kind | None = None
    not_kind: Kind | None = None
    feed: Text = ""
    group: Text = ""
    state: Literal["open", "ended"] | None = None
    sort: Literal["at", "open"] = "at"


def _alerts(view: View, query: AlertsQuery) -> dict[str, Any]:
    alerts = _select(view, query)[::-1]
    if query.state:
        alerts = [alert for alert in alerts if (alert.ended is None) == (query.state == "open")]
    if query.sort == "open":
        alerts.sort(key=lambda alert: alert.ended is not None)

    def show(alert: Alert) -> dict[str, Any]:
        headlines = [headline_as_json(view, headline) for headline in alert.headlines]
        return {**alert_as_json(alert), "feed_title": title_of(view, alert.feed), "headlines": headlines}

    return query.page(alerts, show)


async def atom(request: web.Request) -> web.Response:
    """A feed reader is a way of being notified, so muted alerts are left out."""
    lookout, selection = request.app[LOOKOUT], read_query(request, Selection)
    address = f"{request.scheme}://{request.host}{request.rel_url}"

    def document() -> bytes:
        mutes = read_mutes(lookout.store)
        return alert_feed((alert for alert in _select(lookout.view, selection) if not mutes.cover(alert)), address)

    try:
        return web.Response(body=await asyncio.to_thread(document), content_type=CONTENT_TYPE, charset="utf-8")
    except Refusal as refusal:
        return problem(503, str(refusal))


def _select(view: View, query: Selection | AlertsQuery) -> list[Alert]:
    return [
        alert
        for alert in view.alerts
        if query.kind in (None, alert.kind)
        and query.not_kind != alert.kind
        and query.feed in ("", alert.feed)
        and (not query.group or query.group in alert.groups)
    ]


ROUTES = (Route("/alerts", _alerts, AlertsQuery),)

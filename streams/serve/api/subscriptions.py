"""The subscriptions: the busiest, and for any one its mentions by day, its latest matches and their Atom feed."""

import asyncio
from typing import Any

from aiohttp import web

from streams.analysis.alert import Alert, Headline, alert_id
from streams.analysis.report import View
from streams.analysis.subscriptions.query import subscription_id
from streams.analysis.subscriptions.standings import DAYS_KEPT, History
from streams.errors import Refusal
from streams.serve.alert_feed import CONTENT_TYPE, alert_feed
from streams.serve.api.overview import headline_as_json
from streams.serve.api.route import LOOKOUT, NotFound, Paged, Query, Route, Text, problem
from streams.times import DAY, iso

_FEWEST_DAYS = 14


class Search(Paged):
    q: Text = ""


class One(Query):
    id: Text


def _busiest(view: View, query: Search) -> dict[str, Any]:
    standings, sought = view.subscriptions, query.q.strip()
    rows = {text: matches for text, matches in standings.busiest if sought.casefold() in text.casefold()}
    if sought and sought not in rows and (history := standings.history(subscription_id(sought))):
        rows[history.query] = history.matches
    page = query.page(list(rows), lambda text: {"id": subscription_id(text), "query": text, "matches": rows[text]})
    return {**page, "subscriptions": standings.count, "listed": len(standings.busiest)}


def _one(view: View, query: One) -> dict[str, Any]:
    history = _history(view, query.id)
    today = max([(view.time - 1) // DAY, *history.days])
    first = max(min([today - _FEWEST_DAYS + 1, *history.days]), today - DAYS_KEPT + 1, 0)
    return {
        "id": query.id,
        "query": history.query,
        "matches": history.matches,
        "days": [{"time": iso(day * DAY), "matches": history.days.get(day, 0)} for day in range(first, today + 1)],
        "latest": [headline_as_json(view, headline) for headline in history.latest],
    }


async def atom(request: web.Request) -> web.Response:
    view, address = request.app[LOOKOUT].view, f"{request.scheme}://{request.host}{request.path}"

    def document() -> bytes:
        history = _history(view, request.match_info["id"])
        alerts = [_as_alert(history.query, headline) for headline in history.latest]
        return alert_feed(alerts, address, f"feedpulse: {history.query}")

    try:
        return web.Response(body=await asyncio.to_thread(document), content_type=CONTENT_TYPE, charset="utf-8")
    except NotFound as error:
        return problem(404, str(error))
    except Refusal as refusal:
        return problem(503, str(refusal))


def _history(view: View, key: str) -> History:
    if not (history := view.subscriptions.history(key)):
        raise NotFound(f"there is no subscription with the id {key[:80]}")
    return history


def _as_alert(query: str, headline: Headline) -> Alert:
    return Alert(
        id=alert_id("match", f"{query} {headline.feed} {headline.link} {headline.title}", headline.time),
        kind="match",
        at=headline.time,
        ended=headline.time,
        summary=f"A new item matches {query}",
        feed=headline.feed,
        terms=(query,),
        headlines=(headline,),
    )


ROUTES = (Route("/subscriptions", _busiest, Search), Route("/subscriptions/{id}", _one, One))

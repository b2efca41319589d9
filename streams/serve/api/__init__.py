"""The read-only JSON API. Each module has a tuple of routes, and is listed here."""

import asyncio

from aiohttp import web

from streams.serve.alert_feed import CONTENT_TYPE, alert_feed
from streams.serve.api import alerts, feed, feeds, overview, study, terms
from streams.serve.api.route import LOOKOUT, PREFIX, as_json
from streams.times import iso

ROUTES = (
    *overview.ROUTES,
    *feeds.ROUTES,
    *feed.ROUTES,
    *alerts.ROUTES,
    *terms.ROUTES,
    *study.ROUTES,
)


def routes() -> list[web.RouteDef]:
    handlers = {route.path: route.handle for route in ROUTES} | {"/alerts.atom": _alerts_atom, "/status": _status}

    async def index(request: web.Request) -> web.Response:
        return as_json({"routes": sorted(PREFIX + path for path in handlers)})

    return [web.get(PREFIX + path, handler) for path, handler in {"": index, "/": index, **handlers}.items()]


async def _status(request: web.Request) -> web.Response:
    lookout = request.app[LOOKOUT]
    return as_json({"read_at": iso(lookout.read_at), "trouble": lookout.unready()})


async def _alerts_atom(request: web.Request) -> web.Response:
    address = f"{request.scheme}://{request.host}{request.path}"
    body = await asyncio.to_thread(alert_feed, request.app[LOOKOUT].view.alerts, address)
    return web.Response(body=body, content_type=CONTENT_TYPE, charset="utf-8")

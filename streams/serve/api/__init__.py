"""The read-only JSON API. Each module has a tuple of routes, and is listed here."""

from aiohttp import web

from streams.serve.api import alerts, feed, feeds, links, overview, study, subscriptions, terms
from streams.serve.api.route import LOOKOUT, PREFIX, as_json
from streams.times import iso

ROUTES = (
    *overview.ROUTES,
    *feeds.ROUTES,
    *feed.ROUTES,
    *alerts.ROUTES,
    *terms.ROUTES,
    *subscriptions.ROUTES,
    *links.ROUTES,
    *study.ROUTES,
)


def routes() -> list[web.RouteDef]:
    handlers = {route.path: route.handle for route in ROUTES} | {"/alerts.atom": alerts.atom, "/status": _status}
    handlers["/subscriptions/{id}/matches.atom"] = subscriptions.atom

    async def index(request: web.Request) -> web.Response:
        return as_json({"routes": sorted(PREFIX + path for path in handlers)})

    return [web.get(PREFIX + path, handler) for path, handler in {"": index, "/": index, **handlers}.items()]


async def _status(request: web.Request) -> web.Response:
    lookout = request.app[LOOKOUT]
    return as_json({"read_at": iso(lookout.read_at), "trouble": lookout.unready()})

"""The page at /: a fixed set of files, whose scripts ask the API for everything else."""

import asyncio
import gzip
from collections.abc import Callable
from functools import cache

import xxhash
from aiohttp import web

from streams.serve.assets import STATIC, plotly_script

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def routes() -> list[web.RouteDef]:
    files = [path for kind in ("css", "js", "svg") for path in STATIC.rglob(f"*.{kind}")]
    return [
        _file("/", "html", (STATIC / "index.html").read_bytes),
        _file("/static/plotly.js", "js", lambda: plotly_script().encode()),
        *(_file(f"/static/{path.relative_to(STATIC).as_posix()}", path.suffix[1:], path.read_bytes) for path in files),
    ]


def _file(address: str, kind: str, read: Callable[[], bytes]) -> web.RouteDef:
    @cache
    def prepared() -> tuple[str, bytes, bytes]:
        body = read()
        return xxhash.xxh3_64_hexdigest(body), body, gzip.compress(body, 3)

    async def send(request: web.Request) -> web.Response:
        tag, body, packed = await asyncio.to_thread(prepared)
        headers = {"ETag": f'W/"{tag}"', "Cache-Control": "private, no-cache", "Vary": "Accept-Encoding"}
        if any(known.value == tag for known in request.if_none_match or ()):
            return web.Response(status=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = packed, "gzip"
        return web.Response(body=body, headers=headers, content_type=_TYPES[kind], charset="utf-8")

    return web.get(address, send)

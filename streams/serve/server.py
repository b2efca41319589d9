"""The HTTP server."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from aiohttp import web
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from streams.errors import Refusal
from streams.serve.lookout import Lookout
from streams.serve.metrics import Exporter


def application(lookout: Lookout) -> web.Application:
    exporter = Exporter(lookout)

    async def metrics(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(exporter.scrape)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def report(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(lambda: msgspec.json.encode(lookout.view.report()))
        return web.Response(body=body, content_type="application/json")

    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        reason = lookout.unready()
        return web.Response(text=f"{reason or 'ok'}\n", status=503 if reason else 200)

    app = web.Application()
    routes = {"/metrics": metrics, "/api/v1/report": report, "/healthz": healthz, "/readyz": readyz}
    app.add_routes([web.get(path, handler) for path, handler in routes.items()])
    return app


@asynccontextmanager
async def serving(listen: str, lookout: Lookout) -> AsyncIterator[str]:
    """Yields the address to open in a browser."""
    host, _, port = listen.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 65_536):
        raise Refusal(f"--listen takes HOST:PORT, such as 127.0.0.1:8750, not {listen!r}")
    host = host or "127.0.0.1"
    runner = web.AppRunner(application(lookout), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host.strip("[]"), int(port)).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise Refusal(f"cannot listen on {listen}: {cause}; choose another address with --listen") from error
        yield f"http://{host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()

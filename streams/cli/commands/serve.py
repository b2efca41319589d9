"""`feedpulse serve`."""

from typing import Annotated

import typer

from streams.cli.flags import ClusterRedis, Listen, Namespace
from streams.cli.stores import place
from streams.settings import DEFAULT_REDIS


def serve(
    listen: Listen = None,
    broker: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Unused, so that every role can be given the same flags.")
    ] = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
    state: Annotated[str | None, typer.Option(metavar="DIR", help="Serve this state folder instead of Redis.")] = None,
) -> None:
    """Serve the page, the API and the metrics.

    It only reads the store, and polls nothing.

    $ feedpulse serve --redis redis://redis:6379 --listen 127.0.0.1:9000
    """
    import asyncio

    from msgspec.structs import replace

    from streams.runtime.serve import serve

    general = place(state, redis, namespace)
    redis = None if state else general.redis or DEFAULT_REDIS
    asyncio.run(serve(replace(general, listen=listen or general.listen, redis=redis)))

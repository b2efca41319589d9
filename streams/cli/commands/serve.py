"""`feedpulse serve`."""

from streams.cli.app import CLUSTER, Broker, Listen, Namespace, Redis, State, app, place
from streams.settings import DEFAULT_REDIS


@app.command(rich_help_panel=CLUSTER, epilog="Example: feedpulse serve --redis redis://127.0.0.1:6379")
def serve(
    listen: Listen = None, broker: Broker = None, redis: Redis = None, namespace: Namespace = None, state: State = None
) -> None:
    """Serve a cluster's page, API and metrics. It reads only Redis, or the folder that --state names."""
    import asyncio

    from msgspec.structs import replace

    from streams.runtime.serve import serve

    general = place(state, redis, namespace)
    redis = None if state else general.redis or DEFAULT_REDIS
    asyncio.run(serve(replace(general, listen=listen or general.listen, redis=redis)))

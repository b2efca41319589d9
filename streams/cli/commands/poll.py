"""`feedpulse poll`."""

from typing import Annotated

import typer

from streams.cli.app import CLUSTER, Broker, Interval, Namespace, Redis, app
from streams.errors import Refusal


@app.command(rich_help_panel=CLUSTER, epilog="Example: feedpulse poll subscriptions.opml --broker kafka:9092")
def poll(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE...]", help="Addresses, OPML files or lists to add to the stored feeds."),
    ] = None,
    interval: Interval = None,
    share: Annotated[
        str | None, typer.Option(metavar="I/N", help="Be the Ith of N pollers, each with its own domains.")
    ] = None,
    broker: Broker = None,
    redis: Redis = None,
    namespace: Namespace = None,
) -> None:
    """Poll feeds and send what they serve to Kafka."""
    from streams.feeds.lists import read_source
    from streams.runtime.cluster.polling import run_poller
    from streams.settings import General, load

    general = load(General, interval=interval, broker=broker, redis=redis, namespace=namespace)
    listings = [listing for source in sources or () for listing in read_source(source)]
    if sources and not listings:
        raise Refusal(f"no feed is listed in {', '.join(sources)}")
    run_poller(general, listings, share)

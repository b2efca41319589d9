"""`feedpulse poll`."""

from typing import Annotated

import typer

from streams.cli.flags import Broker, ClusterRedis, Interval, Namespace, Sources
from streams.cli.sources import listed_in
from streams.settings import General, load


def poll(
    sources: Sources = None,
    interval: Interval = None,
    share: Annotated[
        str | None, typer.Option(metavar="I/N", help="Be the Ith of N pollers, each with its own domains.")
    ] = None,
    broker: Broker = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
) -> None:
    """Poll feeds and send what they serve to Kafka.

    $ feedpulse poll feeds.opml --broker kafka:9092 --redis redis://redis:6379
    $ feedpulse poll --share 1/2
    """
    from streams.runtime.cluster.polling import run_poller

    general = load(General, interval=interval, broker=broker, redis=redis, namespace=namespace)
    run_poller(general, listed_in(sources), share)

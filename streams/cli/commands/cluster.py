"""A cluster's commands: `feedpulse poll`, `worker`, `serve`, `replay` and `migrate`."""

from typing import Annotated

import typer

from streams.cli import inputs
from streams.cli.flags import Broker, ClusterRedis, Interval, Listen, Namespace, Secret, Sources, store_settings
from streams.cli.inputs import FeedLists, initial_controls, read_sources
from streams.errors import UserError
from streams.settings import DEFAULT_REDIS, General, load


def poll(
    sources: Sources = None,
    interval: Interval = None,
    share: Annotated[
        str | None, typer.Option(metavar="I/N", help="Be the Ith of N pollers, each with its own domains.")
    ] = None,
    secret: Secret = False,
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
    run_poller(general, read_sources(sources, secret=secret), share)


def worker(broker: Broker = None, redis: ClusterRedis = None, namespace: Namespace = None) -> None:
    """Analyse the polls, and checkpoint to Redis.

    Start up to one for each partition. Alerts go to the channels in the [delivery] settings.

    $ feedpulse worker --broker kafka:9092 --redis redis://redis:6379
    """
    from streams.runtime.cluster.worker import run_worker

    run_worker(load(General, broker=broker, redis=redis, namespace=namespace))


def serve(
    listen: Listen = None,
    broker: Broker = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
    state: Annotated[str | None, typer.Option(metavar="DIR", help="Serve this state folder instead of Redis.")] = None,
) -> None:
    """Serve the page, the API and the metrics.

    It polls nothing, and changes nothing without an admin token. For search it keeps an index in its state folder.

    $ feedpulse serve --redis redis://redis:6379 --listen 127.0.0.1:9000
    """
    import asyncio

    from msgspec.structs import replace

    from streams import allocator
    from streams.runtime.serve import serve

    allocator.use_one_arena()
    general = store_settings(state, redis, namespace)
    redis = None if state else general.redis or DEFAULT_REDIS
    asyncio.run(serve(replace(general, listen=listen or general.listen, broker=broker or general.broker, redis=redis)))


def replay(
    files: inputs.Files,
    broker: Broker = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
    feed_lists: FeedLists = None,
    dates: inputs.Dates = None,
    encoding: inputs.Encoding = None,
    columns: inputs.Columns = None,
    feed: inputs.Feed = None,
) -> None:
    """Send an archive to Kafka, before live polling starts.

    Run it again to finish an interrupted replay.

    $ feedpulse replay items.jsonl.gz --namespace study
    """
    from streams.runtime.cluster.namespace import attach, connected
    from streams.runtime.cluster.replay import replay

    general = load(General, broker=broker, redis=redis, namespace=namespace)
    controls = initial_controls(feed_lists)
    with inputs.open_archive(files, dates, encoding, columns, feed) as archive, connected(general) as (store, kafka):
        sent = replay(attach(store, kafka), archive.batches(), controls)
    resumed = ", going on from an earlier replay" if sent.resumed else ""
    skipped = f"; {archive.rejected:,} could not be read" if archive.rejected else ""
    print(f"Sent {sent.rows:,} rows to {kafka.polls}{resumed}{skipped}.")


def migrate(
    state: Annotated[
        str | None, typer.Option(metavar="DIR", help="Copy this state folder into an unused namespace.")
    ] = None,
    partitions: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1024, help="The number of partitions from now on.")
    ] = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on although messages were lost before they were counted.")
    ] = False,
    broker: Broker = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
) -> None:
    """Move state to a cluster, repartition it, or repair it.

    The namespace's topic of polls is read to its end and replaced. Its pollers and workers stop; start them again.

    $ feedpulse migrate --state feedpulse-state
    $ feedpulse migrate --partitions 16
    """
    from streams.runtime.cluster.migration import import_state, renew_log
    from streams.runtime.cluster.namespace import connected

    if not (state or partitions or accept_loss):
        raise UserError("say what to migrate: --state DIR, --partitions N or --accept-loss")
    with connected(load(General, broker=broker, redis=redis, namespace=namespace)) as (store, kafka):
        if state:
            partitions = import_state(state, store, kafka, partitions)
        else:
            partitions = renew_log(store, kafka, partitions, accept_loss=accept_loss)
    print(f"The namespace {store.namespace} is ready for its workers and pollers. Partitions: {partitions}.")

"""`feedpulse replay`."""

from streams.cli import archives
from streams.cli.controls import FeedLists, opening_controls
from streams.cli.flags import Broker, ClusterRedis, Namespace
from streams.settings import General, load


def replay(
    files: archives.Files,
    broker: Broker = None,
    redis: ClusterRedis = None,
    namespace: Namespace = None,
    feed_lists: FeedLists = None,
    dates: archives.Dates = None,
    encoding: archives.Encoding = None,
    columns: archives.Columns = None,
    feed: archives.Feed = None,
) -> None:
    """Send an archive to Kafka, before live polling starts.

    Run it again to finish an interrupted replay.

    $ feedpulse replay items.jsonl.gz --namespace study
    """
    from streams.runtime.cluster.namespace import attach, connected
    from streams.runtime.cluster.replay import replay

    general = load(General, broker=broker, redis=redis, namespace=namespace)
    controls = opening_controls(feed_lists)
    with archives.reading(files, dates, encoding, columns, feed) as archive, connected(general) as (store, kafka):
        sent = replay(attach(store, kafka), archive.batches(), controls)
    resumed = ", going on from an earlier replay" if sent.resumed else ""
    skipped = f"; {archive.rejected:,} could not be read" if archive.rejected else ""
    print(f"Sent {sent.rows:,} rows to {kafka.polls}{resumed}{skipped}.")

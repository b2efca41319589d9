"""`feedpulse replay`."""

import time

from streams.cli import archive_options as reading
from streams.cli.app import CLUSTER, Broker, Namespace, Redis, app
from streams.cli.controls import FeedLists, opening_controls


@app.command(rich_help_panel=CLUSTER, epilog="Example: feedpulse replay history.jsonl.gz --namespace study")
def replay(
    files: reading.Files,
    broker: Broker = None,
    redis: Redis = None,
    namespace: Namespace = None,
    feed_lists: FeedLists = None,
    dates: reading.Dates = None,
    encoding: reading.Encoding = None,
    columns: reading.Columns = None,
    feed: reading.Feed = None,
) -> None:
    """Send an archive to Kafka, before live polling starts. Run it again to finish an interrupted replay."""
    from streams.archives.archive import Archive
    from streams.cli.progress import progress_bar
    from streams.runtime.cluster.namespace import attach, connected
    from streams.runtime.cluster.replay import replay
    from streams.settings import General, load

    general = load(General, broker=broker, redis=redis, namespace=namespace)
    controls = opening_controls(feed_lists)
    with progress_bar("Reading") as told:
        now = int(time.time())
        archive = Archive(files, now=now, dates=dates, encoding=encoding, columns=columns, feed=feed, on_progress=told)
        with connected(general) as (store, kafka):
            sent = replay(attach(store, kafka), archive.batches(), controls)
    resumed = ", going on from an earlier replay" if sent.resumed else ""
    skipped = f"; {archive.rejected:,} could not be read" if archive.rejected else ""
    print(f"Sent {sent.rows:,} rows to {kafka.polls}{resumed}{skipped}.")

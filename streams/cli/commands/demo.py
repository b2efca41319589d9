"""`feedpulse demo`."""

from streams.cli.flags import Listen
from streams.settings import General, load


def demo(listen: Listen = None) -> None:
    """Watch synthetic feeds, with no network.

    They have five weeks of history, and a burst in the first minute. Nothing is kept.

    $ feedpulse demo --listen 127.0.0.1:9000
    """
    import asyncio
    import tempfile
    from contextlib import closing

    from streams.cli.status import show_status
    from streams.runtime.demo import demo
    from streams.store.sqlite import SqliteStore

    with tempfile.TemporaryDirectory(prefix="feedpulse-demo-") as folder, closing(SqliteStore(folder)) as store:
        asyncio.run(demo(store, load(General, listen=listen).listen, show_status))

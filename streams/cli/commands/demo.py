"""`feedpulse demo`."""

from streams.cli.app import ONE_MACHINE, Listen, app


@app.command(rich_help_panel=ONE_MACHINE, epilog="Example: feedpulse demo --listen 127.0.0.1:9000")
def demo(listen: Listen = None) -> None:
    """Watch synthetic feeds with weeks of history and a burst in the first minute. Needs no network."""
    import asyncio
    import tempfile
    from contextlib import closing

    from streams.cli.status import show_status
    from streams.runtime.demo import demo
    from streams.settings import General, load
    from streams.store.sqlite import SqliteStore

    with tempfile.TemporaryDirectory(prefix="feedpulse-demo-") as folder, closing(SqliteStore(folder)) as store:
        asyncio.run(demo(store, load(General, listen=listen).listen, show_status))

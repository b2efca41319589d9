"""`feedpulse watch`."""

from typing import Annotated

import typer

from streams.cli.app import ONE_MACHINE, Interval, Listen, State, app
from streams.errors import Refusal


@app.command(rich_help_panel=ONE_MACHINE, epilog="Example: feedpulse watch feeds.opml https://example.org/feed.xml")
def watch(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE...]", help="Addresses, OPML files or lists to add to the stored feeds."),
    ] = None,
    state: State = None,
    listen: Listen = None,
    interval: Interval = None,
    webhook: Annotated[list[str] | None, typer.Option(metavar="URL", help="Post each alert here as JSON.")] = None,
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Send alerts to this Apprise address, such as ntfy://TOPIC.")
    ] = None,
) -> None:
    """Poll feeds, measure them, and serve the page and the metrics. Needs no service."""
    import asyncio
    import logging

    from streams.cli.status import show_status
    from streams.delivery.courier import Courier, Delivery
    from streams.feeds.lists import read_source
    from streams.feeds.roster import Roster
    from streams.runtime.watch import watch
    from streams.settings import General, load
    from streams.store.sqlite import SqliteStore, sole_use

    general = load(General, state=state, listen=listen, interval=interval)
    listings = [listing for source in sources or () for listing in read_source(source)]
    store = SqliteStore(general.state)
    with sole_use(general.state):
        courier = Courier(store, load(Delivery, webhooks=webhook, notify=notify))
        roster = Roster(store)
        roster.add(listings)
        if not listings and not roster.listings():
            if sources:
                raise Refusal(f"no feed is listed in {', '.join(sources)}")
            logging.getLogger(__name__).warning(
                "%s has no feeds yet: add some with `feedpulse feeds add`", general.state
            )
        asyncio.run(watch(store, general, courier, show_status))

"""The controls that open an analysis or a replay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from streams.records import Control

FeedLists = Annotated[
    list[str] | None,
    typer.Option("--feeds", metavar="FILE", help="An OPML or CSV list that gives the feeds' titles, groups and types."),
]


def opening_controls(feed_lists: Sequence[str] | None) -> "list[Control]":
    from msgspec.structs import replace

    from streams.analysis.alerting import Alerting
    from streams.feeds.lists import feed_id, read_source
    from streams.records import Listed
    from streams.settings import load

    listings = [replace(entry, url=feed_id(entry.url)) for path in feed_lists or () for entry in read_source(path)]
    return [load(Alerting).control(), *(Listed(listing.url, listing) for listing in listings)]

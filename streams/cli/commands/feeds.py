"""`feedpulse feeds`: the stored list of feeds. A running poller follows the edits."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from streams.cli.app import MANAGE, Json, Namespace, Redis, State, app, place
from streams.cli.terminal import printable
from streams.errors import Refusal

if TYPE_CHECKING:
    from streams.feeds.roster import Roster
    from streams.records import Listing

feeds = typer.Typer(no_args_is_help=True)
app.add_typer(
    feeds,
    name="feeds",
    help="Add, remove, list and export feeds, also while they are being polled.",
    epilog="Example: feedpulse feeds add subscriptions.opml",
    rich_help_panel=MANAGE,
)

Sources = Annotated[
    list[str],
    typer.Argument(metavar="SOURCE...", help="Addresses, OPML files, text lists or CSV lists; - is standard input."),
]


@feeds.command(epilog="Example: feedpulse feeds add https://example.org/feed.xml --group news")
def add(
    sources: Sources,
    group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Put the feeds in this group; may be repeated.")
    ] = None,
    state: State = None,
    redis: Redis = None,
    namespace: Namespace = None,
) -> None:
    """Add feeds to the list. Nothing is fetched."""
    from streams.feeds.lists import feed_id, merged, read_source
    from streams.records import Listing

    groups = tuple(filter(None, (printable(name).strip() for name in group or ())))
    listings = [
        merged(listing, Listing(url=listing.url, groups=groups))
        for source in sources
        for listing in read_source(source)
    ]
    if not listings:
        raise Refusal(f"no feed is listed in {', '.join(sources)}")
    with _roster(state, redis, namespace, create=True) as roster:
        added = len(roster.add(listings))
    known = len({feed_id(listing.url) for listing in listings}) - added
    print(f"Added {_count(added)}" + (f"; {known:,} already listed." if known else "."))


@feeds.command(epilog="Example: feedpulse feeds remove https://example.org/feed.xml")
def remove(sources: Sources, state: State = None, redis: Redis = None, namespace: Namespace = None) -> None:
    """Stop polling feeds. Their figures stay."""
    from streams.feeds.lists import feed_id, read_source

    named = dict.fromkeys(feed_id(listing.url) for source in sources for listing in read_source(source))
    with _roster(state, redis, namespace) as roster:
        removed = set(roster.remove(named))
    print(f"Removed {_count(len(removed))}.")
    if unknown := [feed for feed in named if feed not in removed]:
        others = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise Refusal(f"not on the list: {unknown[0]}{others}; `feedpulse feeds list` shows the addresses")


@feeds.command("list", epilog="Example: feedpulse feeds list --json")
def list_feeds(as_json: Json = False, state: State = None, redis: Redis = None, namespace: Namespace = None) -> None:
    """Show the feeds, without passwords or tokens."""
    from msgspec.structs import asdict

    from streams.cli.json_text import json_text

    with _roster(state, redis, namespace) as roster:
        listings = roster.listings()
    if as_json:
        _write(json_text([asdict(listing) | {"url": feed} for feed, listing in listings.items()], indent=2) + "\n")
    elif listings:
        _write(_table(listings))
    else:
        print("No feeds are listed; `feedpulse feeds add` adds some.", file=sys.stderr)


@feeds.command(epilog="Example: feedpulse feeds export > feeds.opml")
def export(state: State = None, redis: Redis = None, namespace: Namespace = None) -> None:
    """Print the list as OPML. Addresses are complete, with any password or token."""
    from streams.feeds.opml import write_opml

    with _roster(state, redis, namespace) as roster:
        listings = roster.listings()
    _write(write_opml(listings.values()))
    if private := sum(feed != listing.url for feed, listing in listings.items()):
        print(f"feedpulse: keep this export private: it has the secrets of {_count(private)}", file=sys.stderr)


@contextlib.contextmanager
def _roster(state: str | None, redis: str | None, namespace: str | None, *, create: bool = False) -> Iterator["Roster"]:
    from streams.feeds.roster import Roster
    from streams.store.opening import open_store

    with contextlib.closing(open_store(place(state, redis, namespace), create=create)) as store:
        yield Roster(store)


def _table(listings: dict[str, "Listing"]) -> str:
    """Plain columns: addresses stay whole for copying, and 100,000 rows print at once."""
    from rich.cells import cell_len

    rows = [(feed, listing.title, ", ".join(listing.groups), listing.source_type) for feed, listing in listings.items()]
    columns = []
    for heading, cells in zip(("Address", "Title", "Groups", "Type"), zip(*rows, strict=True), strict=True):
        if any(cells):
            texts = [heading, *map(printable, cells)]
            width = min(max(map(cell_len, texts)), 60)
            columns.append([text + " " * (width - cell_len(text)) for text in texts])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _count(number: int) -> str:
    return f"{number:,} feed{'' if number == 1 else 's'}"


def _write(text: str) -> None:
    """UTF-8 whatever the locale, since that is what OPML declares and JSON requires."""
    sys.stdout.buffer.write(text.encode())

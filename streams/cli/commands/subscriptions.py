"""`feedpulse subscriptions`: the watchlist. A running product follows the edits."""

import contextlib
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from streams.cli.app import MANAGE, Json, Namespace, Redis, State, app, place
from streams.cli.subscription_lists import checked, given
from streams.cli.terminal import printable
from streams.errors import Refusal

if TYPE_CHECKING:
    from streams.store.base import Store

_EXPLAINED = 20  # queries

subscriptions = typer.Typer(no_args_is_help=True)
app.add_typer(
    subscriptions,
    name="subscriptions",
    help="Add, remove and list keyword subscriptions, also while feeds are being polled.",
    epilog="Example: feedpulse subscriptions add 'rust compiler -game'",
    rich_help_panel=MANAGE,
)

Queries = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="QUERY...", help="Queries, or files with one a line; - is standard input.", show_default=False
    ),
]
Files = Annotated[list[str] | None, typer.Option("--file", metavar="FILE", help="A file with one query a line.")]


@subscriptions.command(epilog="Example: feedpulse subscriptions add '\"heat pump\" subsidy OR grant -advert' C++")
def add(
    queries: Queries = None, files: Files = None, state: State = None, redis: Redis = None, namespace: Namespace = None
) -> None:
    """Watch new items for all of a query's words.

    A query may also have "a phrase", -excluded, this OR that, (parentheses), feed:HOST, group:NAME and lang:CODE.
    With alert:bursts it alerts only on a burst of mentions; with alert:all, on both; with alert:none, never.
    """
    from streams.analysis.subscriptions.query import parse
    from streams.store.subscriptions import SubscriptionList

    if not (wanted := checked(given(queries or (), files or ()))):
        raise Refusal("no query was given: give some, or a file with one a line")
    with _store(state, redis, namespace, create=True) as store:
        added = SubscriptionList(store).add(wanted)
    for query in added[:_EXPLAINED]:
        if ignored := parse(query).ignored:
            note = f"‘{query}’ ignores the stop words {', '.join(ignored)}; in quotation marks they would count"
            print(f"feedpulse: {printable(note)}", file=sys.stderr)
    known = len(wanted) - len(added)
    print(f"Added {_count(len(added))}" + (f"; {known:,} already listed." if known else "."))


@subscriptions.command(epilog="Example: feedpulse subscriptions remove C++")
def remove(
    queries: Queries = None, files: Files = None, state: State = None, redis: Redis = None, namespace: Namespace = None
) -> None:
    """End subscriptions, given as they were typed or by id. Their counts go with them."""
    from streams.store.subscriptions import SubscriptionList

    if not (named := [line.text for line in given(queries or (), files or ())]):
        raise Refusal("no query was given: give some, or a file with one a line")
    with _store(state, redis, namespace) as store:
        listed = SubscriptionList(store)
        removed = set(listed.remove(named))
        by_id = {name: listed.history(name) for name in named if name not in removed and _could_be_id(name)}
        count = len(removed) + len(listed.remove(found.query for found in by_id.values() if found))
    print(f"Removed {_count(count)}.")
    if unknown := [name for name in named if name not in removed and not by_id.get(name)]:
        others = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise Refusal(f"not subscribed: ‘{unknown[0][:80]}’{others}; `feedpulse subscriptions list` shows the queries")


@subscriptions.command("list", epilog="Example: feedpulse subscriptions list --json")
def list_subscriptions(
    as_json: Json = False, state: State = None, redis: Redis = None, namespace: Namespace = None
) -> None:
    """Show the subscriptions and their matches, in the order they were added."""
    from streams.analysis.subscriptions.query import subscription_id
    from streams.cli.json_text import json_text
    from streams.store.standings import StandingsReader

    with _store(state, redis, namespace) as store:
        rows = ((subscription_id(query), query, count) for query, count in StandingsReader(store).read().every())
        write = sys.stdout.buffer.write
        if as_json:
            write(b"[")
            for number, (key, query, count) in enumerate(rows):
                row = json_text({"id": key, "query": query, "matches": count})
                write(f"{',' if number else ''}\n  {row}".encode())
            write(b"\n]\n")
        elif lines := [f"{key}  {count:>9,}  {printable(query)}\n" for key, query, count in rows]:
            write("".join([f"{'Id':16}  {'Matches':>9}  Query\n", *lines]).encode())
        else:
            print("There are no subscriptions; `feedpulse subscriptions add` adds some.", file=sys.stderr)


def _store(
    state: str | None, redis: str | None, namespace: str | None, *, create: bool = False
) -> "contextlib.closing[Store]":
    from streams.store.opening import open_store

    return contextlib.closing(open_store(place(state, redis, namespace), create=create))


def _could_be_id(name: str) -> bool:
    return len(name) == 16 and not name.strip("0123456789abcdef")


def _count(number: int) -> str:
    return f"{number:,} subscription{'' if number == 1 else 's'}"

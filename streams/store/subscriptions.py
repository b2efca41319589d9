"""The subscriptions in a store.

Commands only write edits. A running product sends those through the log, and the watchlist's owner deletes each in
the commit that applies it. So the list is always the applied subscriptions with the remaining edits on top.
"""

import time
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct, field
from xxhash import xxh3_64_hexdigest

from streams.analysis.alert import Headline
from streams.analysis.pace import Pace
from streams.analysis.position import Position
from streams.analysis.subscriptions.events import Edit, Event, edits_of
from streams.analysis.subscriptions.query import subscription_id
from streams.analysis.subscriptions.standings import History
from streams.analysis.subscriptions.watchlist import Progress, Subscription
from streams.records import Subscribed
from streams.store import state
from streams.store.base import Store, Table

EDITS = "subscription_edits"  # edition and size: Subscribed, until it is applied
INBOX = "subscription_inbox"  # time, edition, size and hash: list[Event], from a shard
SUBSCRIPTIONS = "subscriptions"  # id: Subscription
TALLIES = "subscription_tallies"  # id: Tally, once it has a match
PACES = "subscription_paces"  # id: Pace, for those with burst alerts
MATCHED = "matched_items"  # number: Headline, for the latest items that matched anything
WATCHLIST = "watchlist"  # the two keys below
HEAD, EDITIONS = "head", "editions"

_PAGE = 10_000


class Head(Struct):
    """All that a scrape needs."""

    progress: Progress = field(default_factory=Progress)
    count: int = 0
    edition: int = 0  # the latest applied
    matched_items: int = 0
    busiest: list[tuple[str, int]] = []


class Tally(Struct, array_like=True, gc=False):
    matches: int = 0
    days: dict[int, int] = {}  # the latest days with a match, oldest first
    latest: list[int] = []  # keys of MATCHED


decode_edit = msgspec.msgpack.Decoder(Subscribed).decode
decode_events = msgspec.msgpack.Decoder(list[Event]).decode
decode_subscription = msgspec.msgpack.Decoder(Subscription).decode
decode_tally = msgspec.msgpack.Decoder(Tally).decode
decode_pace = msgspec.msgpack.Decoder(Pace).decode


def decode_head(watchlist: Table) -> Head:
    return msgspec.msgpack.decode(watchlist[HEAD], type=Head) if HEAD in watchlist else Head()


def decode_editions(watchlist: Table) -> list[int]:
    return msgspec.msgpack.decode(watchlist[EDITIONS], type=list[int]) if EDITIONS in watchlist else []


def read_head(store: Store) -> Head:
    return decode_head(store.get(WATCHLIST, [HEAD]))


def edit_key(edit: Subscribed) -> str:
    return f"{edit.edition:020}-{len(edit.added) + len(edit.removed)}"


def inbox_entries(events: list[Event]) -> dict[str, bytes | None]:
    """Keys sort as the events do. Each edit has its own, so that a million subscriptions are applied in steps."""
    entries: dict[str, bytes | None] = {}
    groups: list[list[Event]] = [[event] for event in events if isinstance(event, Edit)]
    groups.append([event for event in events if not isinstance(event, Edit)])
    for group in filter(None, groups):
        first, stored = min(group, key=lambda event: event.order()), msgspec.msgpack.encode(group)
        size = len(first.change.added) + len(first.change.removed) if isinstance(first, Edit) else len(group)
        entries[f"{first.time:011}-{first.order()[1]:020}-{size}-{xxh3_64_hexdigest(stored)}"] = stored
    return entries


def applied(store: Store) -> Iterator[list[tuple[Subscription, int]]]:
    """The applied subscriptions with their matches, a page at a time."""
    left, tallied = store.scan(SUBSCRIPTIONS), set(store.keys(TALLIES))
    while page := dict(left.popitem() for _ in range(min(len(left), _PAGE))):
        yield with_matches(page, store.get(TALLIES, tallied.intersection(page)))


def with_matches(subscriptions: Table, tallies: Table) -> list[tuple[Subscription, int]]:
    return [
        (decode_subscription(stored), decode_tally(tallies[key]).matches if key in tallies else 0)
        for key, stored in subscriptions.items()
    ]


def edited(matches: dict[str, int], edits: Table) -> dict[str, int]:
    """Apply stored edits to queries and their matches, in place."""
    for key in sorted(edits):
        edit = decode_edit(edits[key])
        for query in edit.removed:
            matches.pop(query, None)
        for query in edit.added:
            matches.setdefault(query, 0)
    return matches


class SubscriptionList:
    """For commands and servers, whether or not the product is running."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, queries: Iterable[str]) -> list[str]:
        """Takes valid queries, and returns those that are new."""
        wanted = dict.fromkeys(queries)
        listed = self._listed(wanted)
        new = [query for query in wanted if query not in listed]
        self._write(edits_of(new, self._next_edition(), int(time.time())))
        return new

    def remove(self, queries: Iterable[str]) -> list[str]:
        """Returns those that were listed."""
        wanted = dict.fromkeys(queries)
        listed = self._listed(wanted)
        gone = [query for query in wanted if query in listed]
        edits = edits_of(gone, self._next_edition(), int(time.time()))
        self._write(msgspec.structs.replace(edit, added=[], removed=edit.added) for edit in edits)
        return gone

    def matches(self) -> dict[str, int]:
        """Every query, in the order of adding."""
        edits = self._store.scan(EDITS)  # first, so that one applied meanwhile is seen twice and not missed
        rows = sorted((each.place, each.query, count) for page in applied(self._store) for each, count in page)
        return edited({query: count for _, query, count in rows}, edits)

    def history(self, key: str) -> History | None:
        """Of the subscription with this id."""
        store = self._store
        edits = store.scan(EDITS)
        found = {decode_subscription(stored).query: 1 for stored in store.get(SUBSCRIPTIONS, [key]).values()}
        for query, is_applied in edited(found, edits).items():
            if subscription_id(query) == key:
                stored = store.get(TALLIES, [key]).get(key) if is_applied else None
                tally = decode_tally(stored) if stored else Tally()
                items = store.get(MATCHED, map(str, reversed(tally.latest))).values()
                latest = [msgspec.msgpack.decode(item, type=Headline) for item in items]
                return History(query, tally.matches, tally.days, latest)
        return None

    def _listed(self, queries: Iterable[str]) -> dict[str, int]:
        edits = self._store.scan(EDITS)
        stored = self._store.get(SUBSCRIPTIONS, map(subscription_id, queries))
        return edited({decode_subscription(each).query: 0 for each in stored.values()}, edits)

    def _next_edition(self) -> int:
        """From the clock, so that two commands at once choose different ones; and rising, even if it was set back."""
        waiting = [int(key.partition("-")[0]) for key in self._store.keys(EDITS)]
        return max(time.time_ns(), max([read_head(self._store).edition, *waiting]) + 1)

    def _write(self, edits: Iterable[Subscribed]) -> None:
        if entries := {edit_key(edit): msgspec.msgpack.encode(edit) for edit in edits}:
            self._store.write({EDITS: {**entries}})


class Unsent:
    """The edits that have yet to go into the log. Any process may send them, since a repeat is recognised."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sent: set[str] = set()

    def controls(self) -> Iterator[Subscribed]:
        """Each counts as sent once the next is asked for."""
        keys = self._store.keys(EDITS)
        self._sent.intersection_update(keys)
        for key in keys:
            if key not in self._sent:
                yield from map(decode_edit, self._store.get(EDITS, [key]).values())
                self._sent.add(key)
        if not keys and (head := read_head(self._store)).edition:
            # Shards do not hold the list, so they are told when it has become empty and there is nothing to hand on.
            stored = self._store.get(state.POSITIONS, ["0"])
            known = msgspec.msgpack.decode(stored["0"], type=Position).edition if stored else 0
            if known <= head.edition and bool(known) != bool(head.count):
                yield Subscribed(head.edition if head.count else 0)

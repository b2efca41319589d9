"""Keeps a table of the feeds in step with a store."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from streams.analysis.feed_table.table import FEEDS_HELD, FeedTable
from streams.analysis.per_feed.state import FeedRecord
from streams.analysis.shard import Position
from streams.store import state
from streams.store.base import Store

_AT_ONCE = 50_000  # each addition copies the columns


class FeedCache:
    """For a fixed number of partitions. Up to `FEEDS_HELD` records are cached, and can be read if the store fails."""

    def __init__(
        self, store: Store, class_limits: tuple[float, float], positions: Sequence[Position], *, hold_all: bool = False
    ) -> None:
        self._store, self._hold_all = store, hold_all
        self._held: dict[str, bytes] = {}
        self._waiting: list[str] = []  # feeds that have changed, the earliest first
        self._next_row = 0  # stale rows take turns
        self.table = FeedTable(self._read, class_limits, positions)

    def update(self, positions: Sequence[Position], changed: Iterable[str] | None, most: int | None = None) -> None:
        """Redo the changed feeds, or with None all of them, and then the stale ones. Safe to repeat after a failure.

        Any beyond the `most` are left for later calls.
        """
        table = self.table
        # Nothing else may refer to the ids, so that each is freed once its feed has a row.
        self._waiting = list(dict.fromkeys([*self._waiting, *(self._unknown_feeds() if changed is None else changed)]))
        if changed is None:
            table.columns["stale"][:] = True
        table.move_to(positions)
        if most is not None:
            self._redo(most)
        while most is None and self._redo(_AT_ONCE):
            pass

    def _redo(self, most: int) -> int:
        """The number of feeds redone. Stale ones get up to a quarter of the turns, however many others are waiting."""
        columns = self.table.columns
        stale = np.flatnonzero(columns["stale"])
        stale = np.roll(stale, -np.searchsorted(stale, self._next_row))[: most // 4]
        changed = self._waiting[: most - len(stale)]
        if feeds := {*changed, *columns.ids(stale)}:
            self.table.update(feeds, self._read_again)
            del self._waiting[: len(changed)]
            self._next_row = stale[-1] + 1 if len(stale) else 0
        return len(feeds)

    def _unknown_feeds(self) -> list[str]:
        stored, known = self._store.keys(state.FEEDS), iter(self.table)
        unknown, feed = [], next(known, None)
        for key in stored:  # both are sorted
            while feed is not None and feed < key:
                feed = next(known, None)
            if feed != key:
                unknown.append(key)
        return unknown

    def _read(self, feeds: Collection[str]) -> dict[str, FeedRecord]:
        held = {feed: state.decode_feed(stored) for feed in feeds if (stored := self._held.get(feed))}
        rest = [feed for feed in feeds if feed not in held]
        return held | state.read_feeds(self._store, rest) if rest else held

    def _read_again(self, feeds: Collection[str]) -> dict[str, FeedRecord]:
        found, held = self._store.get(state.FEEDS, feeds), self._held
        for feed in feeds:
            if feed not in found:
                held.pop(feed, None)
            elif feed in held or self._hold_all or len(held) < FEEDS_HELD:
                held[feed] = found[feed]
        return {feed: state.decode_feed(stored) for feed, stored in found.items()}

"""A shard joined to a store: feeds are loaded as batches need them, and changes leave in one atomic checkpoint."""

import time
from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from streams.analysis.extract import Arrival, extract
from streams.analysis.per_feed.update import Feed
from streams.analysis.shard import Position, Shard
from streams.records import Batch
from streams.store import removed_feeds, state
from streams.store.base import Changes, Store, Writer
from streams.store.changelog import note_checkpoint
from streams.store.imports import ImportedRows
from streams.store.seen import read_seen, seen_changes
from streams.store.subscriptions.tables import INBOX, inbox_entries
from streams.times import DAY

# How many feeds stay loaded after a checkpoint. Rows name the same feeds batch after batch, and polls seldom do.
_FEEDS_HELD_FOR_ROWS = 2000
_FEEDS_HELD_FOR_POLLS = 50


class Partition:
    """Creating one takes the partition over from its former owner."""

    def __init__(self, store: Store, index: int, *, publish_items: bool = False, index_items: bool = False) -> None:
        self._store = store
        self._publish_items, self._index_items = publish_items, index_items
        self._writer = Writer(store, f"shard.{index}")
        self._shard = Shard(index, state.read_position(store, index))
        self._imported = ImportedRows(store)
        self._checkpointed = self.offset
        self._feeds_held = _FEEDS_HELD_FOR_ROWS
        self._seen_unread: set[str] = set()  # feeds of which only the record is loaded
        self._removals: dict[str, bytes | None] = {}

    @property
    def position(self) -> Position:
        return self._shard.position

    @property
    def offset(self) -> int:
        """The next message to read."""
        return self._shard.position.offset

    @property
    def watermark(self) -> int:
        return self._shard.position.watermark

    def apply(self, batch: Batch, offset: int, received: int | None = None) -> None:
        """Apply the message at an offset, unless it has been. If the store fails, nothing of it is applied."""
        if offset < self.offset:
            return
        feeds = self._shard.feeds
        if not batch.replayed and batch.tick // DAY > self.watermark // DAY:
            self._free_removed_feeds()
        if batch.polls or batch.rows:
            self._feeds_held = _FEEDS_HELD_FOR_ROWS if batch.rows else _FEEDS_HELD_FOR_POLLS
        if batch.polls and len(feeds) > 2 * self._feeds_held:
            self.checkpoint()  # a backlog of small polls would load many thousands within seconds
        needed = self._shard.needs(batch)
        self._load(batch, needed)
        if batch.imported:
            batch = replace(batch, rows=self._imported.new_rows(batch.rows))
        were_removed = self._removed(needed)
        self._shard.apply(batch, received)
        self._shard.position.offset = offset + 1
        self._removals |= dict.fromkeys(were_removed)
        self._removals |= dict.fromkeys(self._removed(needed), removed_feeds.removal(self.watermark))

    def checkpoint(self) -> None:
        """Make all that was applied durable. After a failure, call it again: the same write is retried first."""
        self._writer.retry()
        if self._checkpointed != self.offset:
            self._checkpointed = self.offset
            self._writer.commit(self._changes())
        self._unload(list(self._shard.feeds)[: -self._feeds_held])

    def _load(self, batch: Batch, needed: set[str]) -> None:
        """Most polls bring no document, and so need only the record."""
        feeds = self._shard.feeds
        records = state.read_feeds(self._store, absent) if (absent := needed - feeds.keys()) else {}
        feeds.update({name: Feed(record) for name, record in records.items()})
        self._seen_unread.update(records)
        with_items = {poll.feed for poll in batch.polls if poll.document or poll.part}
        if unread := self._seen_unread & with_items.union(row.feed for row in batch.rows):
            for name, seen in read_seen(self._store, unread).items():
                feeds[name].seen = seen
            self._seen_unread -= unread
        for name in needed & feeds.keys():
            feeds[name] = feeds.pop(name)  # most recently used last

    def _unload(self, names: list[str]) -> None:
        for name in names:
            self._shard.feeds.pop(name, None)
        self._seen_unread.difference_update(names)

    def _removed(self, names: set[str]) -> list[str]:
        feeds = self._shard.feeds
        return [name for name in names if name in feeds and feeds[name].record.unlisted]

    def _free_removed_feeds(self) -> None:
        """Delete their expired state, in a commit of its own. Repeating it after a crash changes nothing."""
        self.checkpoint()
        if expired := removed_feeds.expired_feeds(self._store, self._shard.index, self.position):
            deletions = removed_feeds.deletions(self._store, expired)
            self._unload(expired)
            self._writer.commit(self._with_position(deletions, expired))

    def _changes(self) -> Changes:
        shard = self._shard
        output, removals, self._removals = shard.collect(), self._removals, {}
        changes: Changes = {
            state.FEEDS: {name: state.encode_feed(shard.feeds[name].record) for name in output.changed},
            removed_feeds.REMOVED: removals,
            **seen_changes({name: shard.feeds[name].seen for name in output.remembered}),
            **state.alert_changes(output.alerts),
            **self._imported.collect(),
        }
        if output.events:
            changes[INBOX] = inbox_entries(output.events)
        if output.arrivals:
            changes[state.ITEM_BATCHES] = state.item_batch_entry(extract(output.arrivals))
        if output.arrivals or output.backfilled:
            changes |= self._outbox_entries(output.backfilled + output.arrivals)
        return self._with_position(changes, output.changed)

    def _with_position(self, changes: Changes, feeds: Collection[str]) -> Changes:
        shard = self._shard
        changes |= note_checkpoint(shard.index, shard.position, feeds, time.time())
        shard.position.checkpoint_bytes = sum(
            len(value or b"") for table in changes.values() for value in table.values()
        )
        return {**changes, state.POSITIONS: {str(shard.index): msgspec.msgpack.encode(shard.position)}}

    def _outbox_entries(self, arrivals: list[Arrival]) -> Changes:
        changes: Changes = {}
        stored = msgspec.msgpack.encode(arrivals) if self._publish_items or self._index_items else b""
        if self._publish_items:
            changes[state.items_table(self._shard.index)] = {f"{self.offset:020}": stored}
        if self._index_items:
            end, count = self._shard.position.items, sum(len(arrival.items) for arrival in arrivals)
            first = min(arrival.times[0] for arrival in arrivals)
            changes[state.INDEX_OUTBOX] = {state.IndexEntry(end - count, end, first, len(stored)).key(): stored}
        return changes

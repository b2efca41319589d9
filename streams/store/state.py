"""What the core keeps in a store: the tables, their keys, and the manifest that says how to read them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import msgspec
from backports import zstd
from msgspec import Struct, field
from xxhash import xxh3_64_hexdigest

from streams.analysis.aggregator import Progress
from streams.analysis.alert import Alert
from streams.analysis.extract import Arrival
from streams.analysis.item_batch import ItemBatch
from streams.analysis.per_feed.state import FeedRecord
from streams.analysis.rules import Rules
from streams.analysis.shard import Position
from streams.errors import UserError
from streams.store.base import Changes, Store, Table

FORMAT = 2
USE_LATER_RELEASE = "use that release, or run its `feedpulse upgrade --roll-back`"
_MEASURES_OF_FORMAT_1 = "feeds", "subscriptions", "trends", "items", "replication", "links", "vocabulary"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_Fields = TypeVar("_Fields", bound=Struct)

META = "meta"
MANIFEST = "manifest"  # its one key
POSITIONS = "positions"  # partition: Position
FEEDS = "feeds"  # feed: FeedRecord. `seen`, `imports` and `removed_feeds` have the other tables by feed.
ITEM_BATCHES = "panes"  # start and hash: an ItemBatch that the aggregator has not taken
PENDING = "pending"  # number and hash: an ItemBatch that it has taken, and that waits for its step to fill
SUMMARIES = "summaries"  # the summaries as of the last step; see `summaries.py`
PROGRESS = "progress"  # the one other key of that table
ALERTS = "alerts"  # time and id: Alert, each episode once
# Two outboxes of time and id: Alert, as it was when it fired or ended. An entry is deleted once it is handed on.
NOTICES = "notices"  # for the alerts topic
DELIVERIES = "deliveries"  # for people
# New items too have an outbox for each reader, so that neither waits for the other. See `items_table` for the topic's.
INDEX_OUTBOX = "index_outbox"  # IndexEntry: list[Arrival]


def items_table(partition: int) -> str:
    """A partition's outbox of new items. Offset: list[Arrival]; deleted once published."""
    return f"items.{partition}"


class IndexEntry(NamedTuple):
    """The key of an entry of the index's outbox."""

    start: int  # the shard's count of items before these
    end: int
    time: int  # stream time
    size: int  # bytes

    def key(self) -> str:
        return f"{self.start:020} {self.end} {self.time} {self.size}"

    @classmethod
    def of_key(cls, key: str) -> "IndexEntry":
        return cls(*map(int, key.split()))


class Manifest(Struct):
    partitions: int
    format: int = FORMAT
    hash: str = "xxh3-64 seed 0"
    step: int = 0  # the number of migration steps done
    rules: dict[str, Rules] = field(default_factory=lambda: dict.fromkeys(_MEASURES_OF_FORMAT_1, Rules()))
    previous: str = ""  # the manifest before the last upgrade, while there is a way back
    backed_up: bool = False  # whether that upgrade's backup is complete
    rolling_back: bool = False

    def changes(self) -> Changes:
        return {META: {MANIFEST: msgspec.json.encode(self)}}


def read_manifest(store: Store, *, rolling_back: bool = False) -> Manifest | None:
    """None for a store that holds no figures yet. An earlier format's state must pass through `migrations`."""
    if not (stored := store.get(META, [MANIFEST])):
        return None
    try:
        found = msgspec.json.decode(stored[MANIFEST], type=dict[str, object])
        if found.get("format") not in range(1, FORMAT + 1):
            raise UserError(
                f"the state has format {found.get('format')}, and this release reads up to {FORMAT}:"
                f" {USE_LATER_RELEASE}"
            )
        manifest = msgspec.convert(found, Manifest)
    except msgspec.DecodeError as error:
        raise UserError(f"the state's manifest is damaged ({error}): restore a backup") from error
    if manifest.rolling_back and not rolling_back:
        raise UserError("the state is being rolled back: wait, or run `feedpulse upgrade --roll-back` again")
    return manifest


def read_positions(store: Store, partitions: int) -> list[Position]:
    stored = store.scan(POSITIONS)
    return [_position(stored, index) for index in range(partitions)]


def read_position(store: Store, index: int) -> Position:
    return _position(store.get(POSITIONS, [str(index)]), index)


def _position(stored: Table, index: int) -> Position:
    """A partition that has never been checkpointed stands at the start."""
    return msgspec.msgpack.decode(stored[str(index)], type=Position) if str(index) in stored else Position()


def encode_feed(record: FeedRecord) -> bytes:
    """Compressed by over a third, since Redis holds every record in memory."""
    return zstd.compress(msgspec.msgpack.encode(record))


def feed_decoder(kind: type[_Fields]) -> Callable[[bytes], _Fields]:
    """Reads stored records as `FeedRecord`, or as a struct with some of its fields."""
    decode = msgspec.msgpack.Decoder(kind).decode

    def decode_stored(stored: bytes) -> _Fields:
        # Format 1's records stay uncompressed until they are next written: a migration step is one write.
        try:
            return decode(zstd.decompress(stored) if stored.startswith(ZSTD_MAGIC) else stored)
        except zstd.ZstdError as error:
            raise msgspec.DecodeError(f"a feed's record: {error}") from None

    return decode_stored


decode_feed = feed_decoder(FeedRecord)
decode_arrivals = msgspec.msgpack.Decoder(list[Arrival]).decode
decode_alert = msgspec.msgpack.Decoder(Alert).decode


def read_feeds(store: Store, feeds: Iterable[str]) -> dict[str, FeedRecord]:
    """The records of those feeds that have one."""
    return {feed: decode_feed(stored) for feed, stored in store.get(FEEDS, feeds).items()}


def decode_progress(summaries: Table) -> Progress:
    return msgspec.msgpack.decode(summaries[PROGRESS], type=Progress) if PROGRESS in summaries else Progress()


def join_item_batches(table: Table) -> ItemBatch:
    """All the items of a table of item batches, in order."""
    return ItemBatch.join([ItemBatch.from_bytes(stored) for stored in table.values()]).in_order()


def item_batch_entry(item_batch: ItemBatch) -> dict[str, bytes | None]:
    """Keys sort by an item batch's earliest item, so the aggregator can tell which it needs without reading them."""
    if not len(item_batch):
        return {}
    stored = item_batch.to_bytes()
    return {f"{item_batch.items['time'].min():011}-{xxh3_64_hexdigest(stored)}": stored}


def pending_entry(number: int, item_batch: ItemBatch) -> Table:
    """The hash lets a reader keep the entries that it has."""
    stored = item_batch.to_bytes()
    return {f"{number:04}-{xxh3_64_hexdigest(stored)}": stored}


def item_batch_start(key: str) -> int:
    return int(key.partition("-")[0])


def alert_changes(alerts: Iterable[Alert]) -> Changes:
    """Record each alert and queue its notice. Keys sort by time, and an episode's ending follows its firing."""
    changes: Changes = {ALERTS: {}, NOTICES: {}}
    for alert in alerts:
        stored = msgspec.msgpack.encode(alert)
        changes[ALERTS][f"{alert.at:011}-{alert.id}"] = stored
        changes[NOTICES][f"{alert.ended or alert.at:011}-{alert.id}-{int(alert.ended is not None)}"] = stored
    return {**changes, DELIVERIES: changes[NOTICES]}

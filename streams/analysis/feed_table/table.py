"""Keeping the table up to date, at a cost that follows the feeds that changed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec
import numpy as np

from streams.analysis.feed_table.columns import ORIGINS, ROW, Category, Columns, row_of
from streams.analysis.feed_table.search import SearchIndex
from streams.analysis.per_feed.figures import FeedFigures, figures_of, is_overdue, position_key
from streams.analysis.per_feed.state import HOURS_KEPT, FeedRecord
from streams.analysis.shard import Position, partition_of
from streams.times import DAY, HOUR

DAYS_SHOWN = 90  # a feed keeps at least so many days' counts
FEEDS_HELD = 10_000  # whose whole figures are kept; those of any others are worked out when they are shown
_PAGE = 200  # records in memory at once; more keep the garbage collector busy

Read = Callable[[Collection[str]], Mapping[str, FeedRecord]]  # the records of those feeds that have one

# For hours and then days: the first one shown, and the items of each by its distance from that, which fits a byte.
_Counts = tuple[tuple[int, dict[int, int]], tuple[int, dict[int, int]]]
_decode_counts = msgspec.msgpack.Decoder(_Counts).decode


class FeedTable(Mapping[str, FeedRecord]):
    """As a mapping it gives whole records, each read when it is asked for. One thread updates it while others read."""

    def __init__(self, read: Read, class_limits: tuple[float, float], positions: Sequence[Position]) -> None:
        self._read, self.class_limits, self._positions = read, class_limits, positions
        self.columns = Columns()
        self.search = SearchIndex()
        self.categories: list[Category] = []
        self._category_numbers: dict[Category, int] = {}
        self._figures: dict[str, FeedFigures] = {}
        self._totals: tuple[Counter[int], Counter[int]] = Counter(), Counter()

    @classmethod
    def of(
        cls, records: Mapping[str, FeedRecord], class_limits: tuple[float, float], positions: Sequence[Position]
    ) -> "FeedTable":
        """Of records that are all in memory."""

        def read(feeds: Collection[str]) -> dict[str, FeedRecord]:
            return {feed: records[feed] for feed in feeds}

        table = cls(read, class_limits, positions)
        table.update(records, read)
        return table

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns.ids())

    def __getitem__(self, feed: str) -> FeedRecord:
        return self.records([feed])[feed]

    def records(self, feeds: Iterable[str]) -> dict[str, FeedRecord]:
        """Of those that are in the table, in one reading and in the order given."""
        feeds = list(feeds)
        known = self.columns.find(feed for feed in feeds if feed not in self._figures)
        found = self._read([feed for feed in feeds if feed in self._figures or feed in known])
        for feed, record in found.items():
            record.apply_outages(self._position_of(feed).outages)
        return {feed: found[feed] for feed in feeds if feed in found}

    def figures(self, feeds: Iterable[str]) -> Iterator[FeedFigures]:
        """Of feeds that are in the table, except any that has just been freed."""
        rest = iter(feeds)
        while page := [(feed, self._figures.get(feed)) for feed in islice(rest, _PAGE)]:
            records = self._read([feed for feed, held in page if not held])
            yield from (held or self._figures_of(records[feed]) for feed, held in page if held or feed in records)

    def items_by_hour(self) -> Counter[int]:
        """Of all feeds, from the first hour that is shown."""
        return _since(self._first_shown()[0], self._totals[0])

    def items_by_day(self) -> Counter[int]:
        return _since(self._first_shown()[1], self._totals[1])

    def move_to(self, positions: Sequence[Position]) -> None:
        """Mark as stale the feeds whose figures change with the time, though their records have not."""
        columns, pairs = self.columns, list(zip(self._positions, positions, strict=True))
        if positions != self._positions:
            partitions, stale = columns["partition"], columns["stale"]
            moved = [[position_key(each, old) != position_key(each, new) for each in ORIGINS] for old, new in pairs]
            if any(map(any, moved)):
                stale |= np.array(moved)[partitions, columns["origin"]]
            before, after = np.array([(old.watermark, new.watermark) for old, new in pairs]).T
            due = columns["next_poll"]
            stale |= is_overdue(due, before.take(partitions)) != is_overdue(due, after.take(partitions))
            stale |= bool((after < before).any())
        self._positions = positions

    def update(self, feeds: Iterable[str], read: Read) -> None:
        """Add these feeds or redo them, and remove those that have no record. If `read` fails, nothing has changed."""
        feeds, first_shown = sorted(feeds), self._first_shown()
        present, held, gone = self.columns.find(feeds), {}, set[str]()

        def rows() -> Iterator[tuple[object, ...]]:
            room = FEEDS_HELD - len(self._figures)
            for start in range(0, len(feeds), _PAGE):
                records = read(page := feeds[start : start + _PAGE])
                gone.update(feed for feed in page if feed not in records)
                for record in filter(None, map(records.get, page)):
                    figures = self._figures_of(record)
                    if record.feed in self._figures or (room := room - 1) >= 0:
                        held[record.feed] = figures
                    counts, partition = _packed(record, first_shown), partition_of(record.feed, len(self._positions))
                    yield row_of(record, figures, self._category_of(figures), counts, partition)

        values, kept = np.fromiter(rows(), ROW), [feed for feed in feeds if feed not in gone]
        is_new = np.array([feed not in present for feed in kept], bool)
        if is_new.any():
            self.search.learn(np.concatenate([self.columns["text"], values["text"][is_new]]))
        self.search.set_bits(values)
        self._count(values["counts"], self.columns["counts"][list(present.values())])
        self._figures.update(held)
        self.columns.put([present[feed] for feed in kept if feed in present], values[~is_new])
        if (removed := [present[feed] for feed in gone if feed in present]) or is_new.any():
            self.columns = self.columns.resized(removed, values[is_new])
        for feed in gone:
            self._figures.pop(feed, None)

    def title_of(self, feed: str | None) -> str:
        return next((figures.title for figures in self.figures(self.columns.find([feed or ""]))), "")

    def _position_of(self, feed: str) -> Position:
        return self._positions[partition_of(feed, len(self._positions))]

    def _figures_of(self, record: FeedRecord) -> FeedFigures:
        return figures_of(record, self._position_of(record.feed), self.class_limits)

    def _first_shown(self) -> tuple[int, int]:
        now = min(position.watermark for position in self._positions) - 1
        return now // HOUR - HOURS_KEPT + 1, now // DAY - DAYS_SHOWN + 1

    def _category_of(self, figures: FeedFigures) -> int:
        category = Category(figures.source_type, figures.groups)
        if category not in self._category_numbers:
            self._category_numbers[category] = len(self.categories)
            self.categories.append(category)
        return self._category_numbers[category]

    def _count(self, added: Iterable[bytes], removed: Iterable[bytes]) -> None:
        hours, days = map(dict, self._totals)
        for sign, some in ((1, added), (-1, removed)):
            for packed in some:
                for totals, (first, counts) in zip((hours, days), _decode_counts(packed), strict=True):
                    for distance, items in counts.items():
                        totals[first + distance] = totals.get(first + distance, 0) + sign * items
        self._totals = +Counter(hours), +Counter(days)


def _since(first: int, totals: Counter[int]) -> Counter[int]:
    return Counter({slot: items for slot, items in totals.items() if slot >= first})


def _packed(record: FeedRecord, first_shown: tuple[int, int]) -> bytes:
    """The store has only a feed's new counts when it changes, so its old ones are kept to be taken off the totals."""
    return msgspec.msgpack.encode(
        [
            (first, {slot - first: items for slot, items in counts.items() if slot >= first})
            for counts, first in zip((record.hours, record.days.open), first_shown, strict=True)
        ]
    )

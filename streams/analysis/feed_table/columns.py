"""What the table keeps of each feed. Rows are in order of the feeds' ids."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from streams.analysis.per_feed.classify import TOPICS
from streams.analysis.per_feed.figures import FeedFigures, Status
from streams.analysis.per_feed.state import FeedRecord, Origin

STATUSES: tuple[Status, ...] = get_args(Status)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
_PREFIX_BYTES = 16
_PAGE = 10_000

Column = NDArray[Any]
Indexes = NDArray[np.intp]

# A figure that is lacking is NaN.
ROW = np.dtype(
    [
        # In one string, to search once and pay for one object: the sort title, the folded id if it differs, the id.
        ("text", "O"),
        *((name, "u8") for name in ("pairs", "common_words")),  # set by `SearchIndex`
        ("title_length", "i4"),
        ("id_length", "i4"),
        ("title_prefix", "u8", _PREFIX_BYTES // 8),  # as numbers that sort the same way
        ("category", "i4"),  # an index into the categories
        ("status", "u1"),
        ("items", "i8"),
        ("days", "i4"),
        ("burst_days", "i4"),
        *((name, "f8") for name in ("rate", "recent_rate", "gini", "poisson_gini", "burst_strength", "last_item")),
        ("topics", "u4", len(TOPICS)),
        ("first_day", "f4"),  # of those whose count the feed keeps
        ("counts", "O"),  # its part in the totals by hour and day
        # What tells when its figures are out of date.
        ("partition", "u2"),
        ("origin", "u1"),
        ("next_poll", "i8"),
        ("stale", "?"),
    ]
)


class Category(NamedTuple):
    """Many feeds share one, so a row holds only its number."""

    source_type: str
    groups: tuple[str, ...]


def row_of(record: FeedRecord, figures: FeedFigures, category: int, counts: bytes, partition: int) -> tuple[Any, ...]:
    feed, folded = figures.feed, figures.feed.casefold()
    title = (figures.title or feed.partition("://")[2].removeprefix("www.") or feed).casefold()
    prefix = title.encode()[:_PREFIX_BYTES].ljust(_PREFIX_BYTES, b"\0")
    return (
        f"{title} {feed}" if folded == feed else f"{title} {folded} {feed}",
        0,
        0,
        len(title),
        len(feed),
        (int.from_bytes(prefix[:8]), int.from_bytes(prefix[8:])),
        category,
        STATUSES.index(figures.status),
        figures.items,
        figures.days,
        figures.burst_days,
        figures.rate,
        figures.recent_rate,
        figures.gini,
        figures.poisson_gini,
        figures.burst_strength,
        record.latest[0].time if record.latest else None,
        [figures.topics.get(topic, 0) for topic in TOPICS],
        min(record.days.open, default=None),
        counts,
        partition,
        ORIGINS.index(record.origin),
        record.next_poll or 0,
        False,
    )


@dataclass(frozen=True)
class Ids:
    """The ids of some rows, cut from their texts as they are needed."""

    texts: Column
    lengths: Column

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> str:
        text: str = self.texts[row]
        return text[len(text) - self.lengths.item(row) :]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _PAGE):
            page = slice(start, start + _PAGE)
            for text, length in zip(self.texts[page].tolist(), self.lengths[page].tolist(), strict=True):
                yield text[len(text) - length :]


class Columns:
    """Values change in place. Adding or removing rows makes new columns, so row numbers hold for other threads."""

    def __init__(self, arrays: dict[str, Column] | None = None) -> None:
        self._arrays = arrays or {name: np.zeros(0, ROW[name]) for name in ROW.names or ()}

    def __len__(self) -> int:
        return len(self["text"])

    def __getitem__(self, name: str) -> Column:
        return self._arrays[name]

    def ids(self, rows: Indexes | slice = slice(None)) -> Ids:
        return Ids(self["text"][rows], self["id_length"][rows])

    def find(self, feeds: Iterable[str]) -> dict[str, int]:
        """The rows of those feeds that have one."""
        ids = self.ids()
        return {feed: row for feed in feeds if (row := bisect_left(ids, feed)) < len(ids) and ids[row] == feed}

    def put(self, rows: Sequence[int], values: Column) -> None:
        for name, array in self._arrays.items():
            array[rows] = values[name]

    def resized(self, removed: Sequence[int], added: Column) -> "Columns":
        """Without some rows, and with those of new feeds, which are given in order."""
        ids = self.ids()
        places = np.array([bisect_left(ids, feed) for feed in Ids(added["text"], added["id_length"])], np.intp)
        places -= np.searchsorted(sorted(removed), places)

        def resize(name: str, array: Column) -> Column:
            array = np.delete(array, removed, axis=0) if removed else array
            return np.insert(array, places, added[name], axis=0) if len(added) else array

        return Columns({name: resize(name, array) for name, array in self._arrays.items()})

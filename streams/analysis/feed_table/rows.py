"""Choosing and sorting feeds by their columns. Whole figures are made only for the rows that are looked at."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from streams.analysis.feed_table.columns import STATUSES, Category, Column, Columns, Indexes
from streams.analysis.feed_table.ranking import Key, in_direction, ranked
from streams.analysis.feed_table.table import FeedTable
from streams.analysis.per_feed.figures import CLASSES, FeedFigures, Status

_CLASS_NUMBERS = [np.uint8(CLASSES.index(name)) for name in ("slow", "productive", "moderate")]


@dataclass(frozen=True, eq=False)
class Feeds(Sequence[FeedFigures]):
    """Some of a table's feeds. Where its keys do not decide, those with the most items come first, and then by id."""

    table: FeedTable
    columns: Columns
    rows: Indexes  # ascending
    keys: tuple[Key, ...] = ()

    @classmethod
    def of(cls, table: FeedTable) -> "Feeds":
        columns = table.columns
        return cls(table, columns, np.arange(len(columns)))

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> FeedFigures: ...
    @overload
    def __getitem__(self, index: slice) -> list[FeedFigures]: ...
    def __getitem__(self, index: int | slice) -> FeedFigures | list[FeedFigures]:
        if not isinstance(index, slice):
            place = range(len(self))[index]
            return self[place : place + 1][0]
        start, stop, step = index.indices(len(self))
        rows = self.in_order(start, stop)[::step] if step > 0 else self.in_order()[index]
        return list(self.table.figures(self.columns.ids(rows)))

    def __iter__(self) -> Iterator[FeedFigures]:
        return self.table.figures(self.columns.ids(self.in_order()))

    def in_order(self, start: int = 0, stop: int | None = None) -> Indexes:
        """Row numbers."""
        keys = [*self.keys, lambda rows: -self.columns["items"][rows]]
        return ranked(self.rows, keys, start, len(self) if stop is None else stop)

    def column(self, name: str) -> Column:
        """A copy, in the order of `rows`."""
        return self.columns[name].take(self.rows, axis=0)

    def classes(self) -> Column:
        return class_numbers(self.column("rate"), self.table.class_limits)

    def statuses(self) -> Counter[Status]:
        counts = np.bincount(self.column("status"), minlength=len(STATUSES)).tolist()
        return +Counter(dict(zip(STATUSES, counts, strict=True)))

    def sums_by_group(self, weights: Column | None = None) -> dict[str, int]:
        """For each group that any of these feeds is in: their number, or the sum of a column."""
        numbers, sums = self.column("category"), defaultdict[str, int](int)
        by_category = np.bincount(numbers, weights)
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            for group in self.table.categories[number].groups:
                sums[group] += int(by_category[number])
        return dict(sorted(sums.items()))

    def where(self, chosen: Column) -> "Feeds":
        return replace(self, rows=self.rows[chosen])

    def observed(self) -> "Feeds":
        return self.where(self.column("days") > 0)

    def listed(self) -> "Feeds":
        return self.where(self.column("status") != STATUSES.index("unlisted"))

    def with_status(self, status: Status) -> "Feeds":
        return self.where(self.column("status") == STATUSES.index(status))

    def in_class(self, name: str) -> "Feeds":
        return self.where(self.classes() == CLASSES.index(name))

    def in_category(self, fits: Callable[[Category], bool]) -> "Feeds":
        return self.where(self._fit(fits))

    def containing(self, word: str) -> "Feeds":
        """In the title, the id or a group, whatever the case. The word is in folded case, and has no spaces."""
        found = self.table.search.matches(self.columns, self.rows, word)
        return self.where(found | self._fit(lambda category: word in " ".join(category.groups).casefold()))

    def sorted_by(self, *keys: Key) -> "Feeds":
        return replace(self, keys=keys)

    def by_column(self, name: str, *, descending: bool) -> "Feeds":
        return self.sorted_by(lambda rows: in_direction(self.columns[name][rows], descending=descending))

    def by_status(self, place: Callable[[Status], int]) -> "Feeds":
        by_number = np.array(list(map(place, STATUSES)), np.int32)
        return self.sorted_by(lambda rows: by_number[self.columns["status"][rows]])

    def by_title(self, *, descending: bool) -> "Feeds":
        """Whole titles are compared only where their first bytes are the same."""
        columns = self.columns

        def whole(rows: Indexes) -> Column:
            lengths = columns["title_length"][rows].tolist()
            titles = [text[:length] for text, length in zip(columns["text"][rows].tolist(), lengths, strict=True)]
            places = {title: place for place, title in enumerate(sorted(set(titles), reverse=descending))}
            return np.fromiter(map(places.get, titles), np.int32, len(titles))

        def prefix(part: Column) -> Key:
            return lambda rows: in_direction(part[rows], descending=descending)

        return self.sorted_by(*map(prefix, columns["title_prefix"].T), whole)

    def _fit(self, fits: Callable[[Category], bool]) -> Column:
        numbers = self.column("category")
        fitting: Column = np.array(list(map(fits, self.table.categories)), bool).take(numbers)
        return fitting


def class_numbers(rates: Column, limits: tuple[float, float]) -> Column:
    """As `class_of`, in indexes into `CLASSES`. A feed that has no rate is past their end."""
    return np.select([rates < limits[0], rates > limits[1], rates >= limits[0]], _CLASS_NUMBERS, len(CLASSES))

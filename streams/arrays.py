"""Array idioms that numpy lacks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


def strings(values: Sequence[str] = ()) -> NDArray[np.object_]:
    """A column of Python strings."""
    return np.fromiter(values, object, len(values))


def spans(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """The ranges [start, start + length), one after another."""
    ends = np.cumsum(lengths, dtype=np.int64)
    indexes: NDArray[np.int64] = np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)
    return indexes


def run_starts(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """True where a value differs from the one before it, and for the first."""
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def renumbered(numbers: NDArray[np.integer], limit: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """As `np.unique` with the inverse, for numbers below a limit, without sorting."""
    used = np.zeros(limit, bool)
    used[numbers] = True
    distinct = np.flatnonzero(used)
    places = np.empty(limit, np.int32)
    places[distinct] = np.arange(len(distinct))
    return distinct, places.take(numbers)


class Encoded(NamedTuple):
    """A dictionary-encoded column of strings."""

    indexes: NDArray[np.int32]  # into the two below
    hashes: NDArray[np.uint64]  # ascending
    values: NDArray[Any]

    @staticmethod
    def of(
        indexes: NDArray[np.integer], hashes: NDArray[np.uint64], values: NDArray[Any], *, in_runs: bool = False
    ) -> "Encoded":
        """From a dictionary in any order, which may have repeats. `in_runs` says that it is a few sorted ones."""
        order = np.argsort(hashes, stable=in_runs)  # the stable sort merges runs, and is otherwise the slower
        hashes = hashes.take(order)
        is_first = run_starts(hashes)
        places = np.empty(len(hashes), np.int32)
        places[order] = np.cumsum(is_first) - 1
        return Encoded(places.take(indexes), hashes[is_first], values.take(order[is_first]))

    @staticmethod
    def join(columns: Sequence["Encoded"]) -> "Encoded":
        """One or more columns, end to end."""
        if len(columns) == 1:
            return columns[0]
        indexes, hashes, values = zip(*columns, strict=True)
        offsets = np.cumsum([0, *map(len, hashes)]).tolist()
        moved = [some + offset for some, offset in zip(indexes, offsets, strict=False)]
        return Encoded.of(np.concatenate(moved), np.concatenate(hashes), np.concatenate(values), in_runs=True)

    def compact(self) -> "Encoded":
        """The same column, without unused entries."""
        used = np.zeros(len(self.hashes), bool)
        used[self.indexes] = True
        if used.all():
            return self
        return Encoded((np.cumsum(used, dtype=np.int32) - 1).take(self.indexes), self.hashes[used], self.values[used])

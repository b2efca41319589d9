"""Which keys of a stream are the most frequent, by name."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import itemgetter

import datasketches
import msgspec
import numpy as np
from numpy.typing import NDArray

from sketches.estimate import Estimate
from sketches.hashes import Counts, checked_counts
from sketches.stored import seal, unseal

_LOAD = 0.75  # of a datasketches table
_CAPACITIES = range(1, 2**24 + 1)


class _State(msgspec.Struct, tag="frequent items"):
    capacity: int
    sketch: bytes
    total: int = 0
    unseen: int = 0  # the most that any one key can have had outside the sketch's own accounts


class FrequentItems:
    """A Misra-Gries summary of at least `capacity` keys. Its bounds always hold, not just 95% of the time.

    >>> words = FrequentItems()
    >>> words.add("to be or not to be".split())
    >>> words.top(2)
    [('be', Estimate(estimate=2, low=2, high=2)), ('to', Estimate(estimate=2, low=2, high=2))]
    """

    def __init__(self, capacity: int = 1536) -> None:
        if capacity not in _CAPACITIES:
            raise ValueError(f"capacity must be from {_CAPACITIES[0]} to {_CAPACITIES[-1]}, not {capacity}")
        bits = max(math.ceil(math.log2(capacity / _LOAD)), 3)
        # Which keys a purge drops depends on the sketch's layout in memory, which saving changes. Held as bytes
        # between batches, a sketch behaves the same whether or not it was ever saved.
        self._state = _State(capacity, datasketches.frequent_strings_sketch(bits).serialize())

    @property
    def total(self) -> int:
        """The sum of all counts."""
        return self._state.total

    def add(self, keys: Sequence[str] | NDArray[np.object_], counts: Counts | None = None) -> None:
        """Count a batch of keys: each time one is listed, or distinct keys as often as `counts` says."""
        if counts is None:
            counted = Counter(keys)
            keys, counts = list(counted), np.fromiter(counted.values(), np.int64)
        counts = checked_counts(counts, len(keys))
        # Keys past the capacity would only be purged again, so they are passed over and their count is noted.
        beyond = len(counts) - self._state.capacity - 1
        cut = int(np.partition(counts, beyond)[beyond]) if beyond >= 0 else 0
        taken = np.flatnonzero(counts > cut)
        sketch = self._open()
        for key, count in zip(np.asarray(keys, object)[taken].tolist(), counts[taken].tolist(), strict=True):
            sketch.update(key, count)
        self._close(sketch, int(counts.sum()), cut)

    def merge(self, other: "FrequentItems") -> None:
        """Count another stream's keys too. The bounds still hold; the estimates depend on the order of merging."""
        sketch = self._open()
        sketch.merge(other._open())
        self._close(sketch, other.total, other._state.unseen)

    def top(self, limit: int | None = None) -> list[tuple[str, Estimate]]:
        """The most frequent keys with their counts; ties in alphabetical order."""
        rows = sorted(self._open().get_frequent_items(datasketches.NO_FALSE_NEGATIVES), key=itemgetter(1), reverse=True)
        least = rows[limit][1] if limit is not None and limit < len(rows) else 0
        rows = sorted(takewhile(lambda row: row[1] >= least, rows), key=lambda row: (-row[1], row[0]))
        return [(key, Estimate(count, low, high + self._state.unseen)) for key, count, low, high in rows[:limit]]

    def counts(self, keys: Sequence[str]) -> list[Estimate]:
        """How often each of these keys has occurred."""
        sketch, unseen = self._open(), self._state.unseen
        return [
            Estimate(sketch.get_estimate(key), sketch.get_lower_bound(key), sketch.get_upper_bound(key) + unseen)
            for key in keys
        ]

    def to_bytes(self) -> bytes:
        """The stored form."""
        return seal(self._state)

    @classmethod
    def from_bytes(cls, data: bytes) -> "FrequentItems":
        """The inverse of `to_bytes`. Raises ValueError for any other bytes."""
        loaded = cls.__new__(cls)
        loaded._state = unseal(data, _State)
        return loaded

    def _open(self) -> datasketches.frequent_strings_sketch:
        return datasketches.frequent_strings_sketch.deserialize(self._state.sketch)

    def _close(self, sketch: datasketches.frequent_strings_sketch, total: int, unseen: int) -> None:
        if sketch.is_empty():  # it has purged every key, and would be saved as though it had never seen one
            unseen += sketch.get_upper_bound("")
        self._state.sketch = sketch.serialize()
        self._state.total += total
        self._state.unseen += unseen
